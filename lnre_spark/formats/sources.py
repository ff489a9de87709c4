"""From what users call a corpus (files or a table) to a DataFrame."""

import dataclasses
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession

from lnre_spark.engine.frames import cores
from lnre_spark.errors import InputError
from lnre_spark.files.paths import Location, OutOfReach
from lnre_spark.files.secrets import without_secrets
from lnre_spark.files.text import check_encoding
from lnre_spark.formats.base import FILE, Listing, Reading
from lnre_spark.formats.listing import list_files
from lnre_spark.formats.partitions import partition_values, with_partitions
from lnre_spark.formats.scanning import suits_spark

_TABLE_NAME = re.compile(r"(\w+|`[^`]+`)(\.(\w+|`[^`]+`)){0,2}")
_WORTH_SPREADING_BYTES = 2 << 20
_MOST_READERS = 8  # past this, the scan itself is most of the time


@dataclass(frozen=True)
class Source:
    frame: DataFrame
    name: str = "DataFrame"  # for showing, and so without secrets
    listing: Listing | None = None  # None for a table or a caller's DataFrame
    readers: int = 1  # how many should share each file, where one would leave cores idle
    rows: int | None = None  # of the listed files, where those tell
    location: str | None = field(default=None, repr=False)  # for opening it again

    @property
    def size(self) -> int | None:
        """The stored bytes, where the files are known."""
        return self.listing.size if self.listing else None


def open_source(
    spark: SparkSession,
    location: Location,
    text: str,
    encoding: str,
    expressions: Iterable[str | None] = (),
) -> Source:
    """`expressions` are the other columns and SQL expressions that will be used."""
    given = os.fspath(location)
    listing = list_files(given, spark)
    if listing is not None:
        return read_listing(spark, listing, text, encoding, given, expressions)
    if _TABLE_NAME.fullmatch(given) and _is_table(spark, given):
        return Source(spark.table(given), given, location=given)
    raise InputError(f"no file, folder or table is called {given}; check the path")


def read_listing(
    spark: SparkSession,
    listing: Listing,
    text: str,
    encoding: str,
    name: str,
    expressions: Iterable[str | None] = (),
    with_file: bool = False,
) -> Source:
    """The rows of the listed files. `with_file` adds the column `FILE`."""
    partitions = partition_values(listing)
    if listing.has_encoding:
        encoding = check_encoding(encoding)
    used = tuple(filter(None, expressions))
    request = Reading(text, encoding, used, with_file or bool(partitions))
    try:
        rows = listing.kind.read(spark, listing, request)
    except OutOfReach:  # the driver may list what it may not read
        if not suits_spark(spark, listing.root):
            raise
        rows = listing.kind.read(spark, dataclasses.replace(listing, on_driver=False), request)
    frame = with_partitions(rows.frame, listing, partitions) if partitions else rows.frame
    readers = 1
    if rows.blocks and listing.size > _WORTH_SPREADING_BYTES:
        readers = min(max(cores(spark) // rows.blocks, 1), _MOST_READERS)
    return Source(
        frame if with_file else frame.drop(FILE),
        without_secrets(name),
        listing if listing.files else None,
        readers,
        rows.total,
        name,
    )


def _is_table(spark: SparkSession, name: str) -> bool:
    try:
        return spark.catalog.tableExists(name)
    except AnalysisException:
        return False
