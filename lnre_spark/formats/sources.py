"""From what users call a corpus (files or a table) to a DataFrame."""

import os
import re
from dataclasses import dataclass

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession

from lnre_spark.engine.failures import first_line
from lnre_spark.engine.frames import cores
from lnre_spark.errors import InputError
from lnre_spark.files.paths import Location, escape_glob, for_spark, is_uri
from lnre_spark.files.text import check_encoding
from lnre_spark.formats.listing import Listing, list_files
from lnre_spark.formats.parquet import read_parquet
from lnre_spark.formats.text_formats import read_text_format

_TABLE_NAME = re.compile(r"(\w+|`[^`]+`)(\.(\w+|`[^`]+`)){0,2}")
_WORTH_SPREADING_BYTES = 2 << 20
_MOST_READERS = 8  # past this, the scan itself is most of the time


@dataclass(frozen=True)
class Source:
    frame: DataFrame
    name: str = "DataFrame"
    listing: Listing | None = None  # None for a table or a caller's DataFrame
    readers: int = 1  # how many should share each file, where one would leave cores idle
    plain_text: str | None = None  # a column that `ParquetTexts` can read
    rows: int | None = None  # of the listed files, where their footers tell

    @property
    def size(self) -> int | None:
        """The stored bytes, where the files are known."""
        return sum(file.size for file in self.listing.files) if self.listing else None


def open_source(spark: SparkSession, location: Location, text: str, encoding: str) -> Source:
    name = os.fspath(location)
    try:
        listing = list_files(name)
    except (InputError, OSError) as error:
        out_of_reach = isinstance(error, OSError) or error.__cause__ is not None
        if not (is_uri(name) and out_of_reach):
            raise
        return Source(_read_unlisted(spark, name), name)
    if listing is not None:
        return read_listing(spark, listing, text, encoding, name, by_folder=True)
    if _TABLE_NAME.fullmatch(name) and _is_table(spark, name):
        return Source(spark.table(name), name)
    raise InputError(f"no file, folder or table is called {name}; check the path")


def read_listing(
    spark: SparkSession,
    listing: Listing,
    text: str,
    encoding: str,
    name: str,
    by_folder: bool = False,
) -> Source:
    if listing.format == "delta":
        return Source(_read_delta(spark, listing.root), name)
    if listing.format == "parquet":
        frame, parts, plain, rows = read_parquet(spark, listing, text, by_folder)
    else:
        frame = read_text_format(spark, listing, text, check_encoding(encoding))
        parts, plain, rows = len(listing.files), False, None
    large = sum(file.size for file in listing.files) > _WORTH_SPREADING_BYTES
    readers = min(cores(spark) // max(parts, 1), _MOST_READERS) if large else 1
    return Source(frame, name, listing, max(readers, 1), text if plain else None, rows)


def _is_table(spark: SparkSession, name: str) -> bool:
    try:
        return spark.catalog.tableExists(name)
    except AnalysisException:
        return False


def _read_delta(spark: SparkSession, root: str) -> DataFrame:
    try:
        frame = spark.read.format("delta").load(for_spark(root))
        _ = frame.schema  # Connect resolves late
    except Exception:
        raise InputError(
            f"{root} is a Delta table, which this Spark session cannot read; run under "
            "spark-submit with the Delta Lake package, or export the table to Parquet"
        ) from None
    return frame


def _read_unlisted(spark: SparkSession, uri: str) -> DataFrame:
    """Parquet or Delta on storage that Spark can reach and the driver cannot."""
    try:
        _ = spark.read.text(escape_glob(uri.rstrip("/")) + "/_delta_log").schema
    except Exception:
        try:
            frame = spark.read.option("mergeSchema", True).parquet(uri)
            _ = frame.schema
        except AnalysisException as error:
            raise InputError(f"cannot read {uri}: {first_line(error)}; check the path") from None
        return frame
    return _read_delta(spark, uri)
