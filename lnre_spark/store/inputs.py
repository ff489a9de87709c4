"""A corpus as files with versions, of which a run can read just some."""

import contextlib
import dataclasses
import functools
import hashlib
import os
import re
from collections.abc import Collection

from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from lnre_spark.corpus.options import Options
from lnre_spark.engine.frames import to_driver
from lnre_spark.errors import InputError
from lnre_spark.files.paths import Location
from lnre_spark.files.text import check_encoding
from lnre_spark.formats.listing import Listing, list_files
from lnre_spark.formats.sources import Source, open_source, read_listing
from lnre_spark.formats.text_formats import read_rows
from lnre_spark.store.units import UNIT, among, unit_column, unit_id

_SCHEME_AND_HOST = r"^[\w+.-]+:(//[^/]*)?"
_DEFAULT_COLUMNS = "date source year month day"


class Input:
    """Rows whose files are unknown. Subclasses know them."""

    versions: dict[str, str] | None = None  # by the file's path

    def __init__(self, source: Source, options: Options) -> None:
        self.name, self.options, self._source = source.name, options, source

    def whole(self) -> Source:
        return self._source

    def read(self, files: Collection[str]) -> Source:
        """The rows of these files, with their `UNIT`."""
        raise NotImplementedError

    def columns(self, new: Collection[str], before: str) -> str:
        """The names and types that the options rest on, in the corpus as a whole."""
        return _used_columns(self.whole().frame, self.options)

    def digest(self) -> str | None:
        if self.versions is None:
            return None
        return hashlib.sha256(repr(sorted(self.versions.items())).encode()).hexdigest()


class Table(Input):
    """A catalog or Delta table whose files Spark shows."""

    def __init__(self, source: Source, options: Options) -> None:
        super().__init__(source, options)
        facts = source.frame.select("_metadata.*")
        # A Delta table deletes rows without touching their file.
        row = "row_index" if "row_index" in facts.columns else "0"
        files = facts.groupBy("file_path", "file_size", "file_modification_time").agg(
            F.expr("count(*) rows"), F.expr(f"bit_xor(xxhash64({row})) kept")
        )
        version = "concat_ws(' ', file_size, unix_micros(file_modification_time), rows, kept)"
        found = to_driver(files.select(_path(F.col("file_path")), F.expr(version)))
        self.versions = dict(zip(*(values.to_pylist() for values in found.columns), strict=True))

    def read(self, files: Collection[str]) -> Source:
        rows = _with_units(self.whole().frame).where(among(UNIT, map(unit_id, files)))
        return dataclasses.replace(self.whole(), frame=rows)


class Files(Input):
    """Files that the driver lists. None is opened unless it is needed."""

    def __init__(self, spark: SparkSession, name: str, listing: Listing, options: Options) -> None:
        self.name, self.options, self._spark, self._listing = name, options, spark, listing
        self._files = {re.sub(_SCHEME_AND_HOST, "", f.location): f for f in listing.files}
        self.versions = {path: f"{f.size} {f.version}" for path, f in self._files.items()}
        self._open = functools.cache(self._open_anew)
        self._columns = ""

    def whole(self) -> Source:
        return self._open(frozenset(self._files))

    def columns(self, new: Collection[str], before: str) -> str:
        self._columns = before
        moved = not before.startswith(self._layout())
        if moved or (new and self._on_their_own(new) is None):
            self._columns = self._columns_of(self.whole())
        return self._columns

    def read(self, files: Collection[str]) -> Source:
        source = self._on_their_own(files) or self.whole()
        if self._listing.format != "parquet":
            return dataclasses.replace(source, frame=self._text_rows(files, source.frame))
        rows = _with_units(source.frame)
        if source.listing and len(source.listing.files) > len(files):
            rows = rows.where(among(UNIT, map(unit_id, files)))
            source = dataclasses.replace(source, rows=None)
        return dataclasses.replace(source, frame=rows)

    def _on_their_own(self, files: Collection[str]) -> Source | None:
        """None if other files add to their columns, or change the types of these."""
        # Files without a record have no schema. Any real fault shows again in the whole corpus.
        with contextlib.suppress(InputError):
            source = self._open(frozenset(files))
            return source if self._columns_of(source) == self._columns else None
        return None

    def _open_anew(self, files: frozenset[str]) -> Source:
        listing, given = self._listing_of(files), self.options
        return read_listing(self._spark, listing, given.text, given.encoding, self.name)

    def _listing_of(self, files: Collection[str]) -> Listing:
        chosen = tuple(self._files[path] for path in sorted(files))
        return dataclasses.replace(self._listing, files=chosen)

    def _layout(self) -> str:
        return f"{self._listing.format} in {self._listing.root}: "

    def _columns_of(self, source: Source) -> str:
        return self._layout() + _used_columns(source.frame, self.options)

    def _text_rows(self, files: Collection[str], like: DataFrame) -> DataFrame:
        def unit(location: str) -> dict[str, str]:
            return {UNIT: str(unit_id(re.sub(_SCHEME_AND_HOST, "", location)))}

        schema = like.withColumn(UNIT, F.lit(None).cast("string")).schema
        encoding = check_encoding(self.options.encoding)
        read = read_rows(self._spark, self._listing_of(files), encoding, schema, unit)
        return read.withColumn(UNIT, F.col(UNIT).cast("long"))


def open_input(spark: SparkSession, corpus: Source | Location, options: Options) -> Input:
    """The corpus as it is now, even if it was opened earlier."""
    if isinstance(corpus, Source) and corpus.name == Source.name:
        return Input(corpus, options)
    name = corpus.name if isinstance(corpus, Source) else os.fspath(corpus)
    listing = None
    with contextlib.suppress(InputError, OSError):  # open_source explains, or reads it unlisted
        listing = list_files(name)
    if listing is not None and listing.files:
        return Files(spark, name, listing, options)
    with contextlib.suppress(Exception):  # not a table, or a platform that caches no listings
        spark.catalog.refreshTable(name)
    source = open_source(spark, name, options.text, options.encoding)
    if source.listing is None and not _is_view(spark, name):
        with contextlib.suppress(AnalysisException):
            return Table(source, options)
    return Input(source, options)


def _is_view(spark: SparkSession, name: str) -> bool:
    """A view's rows can change while its files do not."""
    try:
        return spark.catalog.getTable(name).tableType in ("VIEW", "TEMPORARY")
    except AnalysisException:
        return False


def _with_units(rows: DataFrame) -> DataFrame:
    try:
        marked = rows.withColumn(UNIT, unit_column(_path(F.col("_metadata.file_path"))))
        _ = marked.schema  # Connect resolves late
    except AnalysisException:  # a union of files with different schemas
        marked = rows.withColumn(UNIT, unit_column(_path(F.input_file_name())))
    return marked


def _path(uri: Column) -> Column:
    plain = F.url_decode(F.replace(uri, F.lit("+"), F.lit("%2B")))
    return F.regexp_replace(plain, _SCHEME_AND_HOST, "")


def _used_columns(rows: DataFrame, options: Options) -> str:
    given = (options.text, options.date, options.source, options.id, options.where)
    mentioned = " ".join([_DEFAULT_COLUMNS, *filter(None, given)]).lower()
    return ", ".join(
        sorted(
            f"{each.name.lower()} {each.dataType.simpleString()}"
            for each in rows.schema
            if re.search(rf"(?<!\w){re.escape(each.name.lower())}(?!\w)", mentioned)
        )
    )
