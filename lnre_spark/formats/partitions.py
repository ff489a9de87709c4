"""Folders called name=value, as columns that keep the values' spelling."""

import datetime
import re
from collections.abc import Collection
from urllib.parse import unquote

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from lnre_spark.formats.base import FILE, Listing, path_of
from lnre_spark.formats.columns import find
from lnre_spark.formats.dates import as_text

_NULL = "__HIVE_DEFAULT_PARTITION__"


def partition_values(listing: Listing) -> dict[str, set[str]]:
    """By the name of each, as the folders spell both."""
    start = len(listing.root)
    values: dict[str, set[str]] = {}
    for folder in sorted({file.location[start:].rpartition("/")[0] for file in listing.files}):
        for name, value in re.findall(r"/([^/=]+)=([^/]*)", folder):
            values.setdefault(name, set()).add(value)
    return values


def folder_column(listing: Listing) -> Column:
    """The folder of a row's file below the root, with a slash before each name."""
    below = F.substring(FILE, len(path_of(listing.root)) + 1, 1 << 20)
    return F.substr(below, F.lit(1), F.length(below) - F.length(F.substring_index(below, "/", -1)))


def with_partitions(frame: DataFrame, listing: Listing) -> DataFrame:
    """Spark's own discovery would turn 007 into 7, and drop files that lie beside such folders."""
    folder = folder_column(listing)
    for spelt, spellings in partition_values(listing).items():
        name, start = unquote(spelt), f"/{spelt}="
        value = F.substring_index(F.substring_index(folder, start, -1), "/", 1)
        # A row without such a folder gives the empty string.
        value = F.when(~value.isin("", _NULL), value)
        if any("%" in each for each in spellings):
            value = _unescaped(value)
        kind = _type_of({unquote(each) for each in spellings} - {"", _NULL})
        frame = frame.withColumn(name, _merged(frame, name, value.cast(kind), kind, listing))
    return frame


def _merged(frame: DataFrame, name: str, given: Column, kind: str, listing: Listing) -> Column:
    """Where files have such a column too, each fills the other's gaps."""
    own = find(frame, name)
    if own is None:
        return given
    own_kind = frame.select(own).schema[0].dataType
    if own_kind.simpleString() != kind:
        own, given = as_text(own, own_kind), given.cast("string")
    # Spark's rule for its binary formats is that the folder wins.
    return F.coalesce(own, given) if listing.has_encoding else F.coalesce(given, own)


def _unescaped(value: Column) -> Column:
    """A percent sign that starts no escape stays."""
    stray = F.regexp_replace(
        F.replace(value, F.lit("%"), F.lit("%25")), "%25([0-9a-fA-F]{2})", "%$1"
    )
    return F.url_decode(F.replace(stray, F.lit("+"), F.lit("%2B")))


def _type_of(values: Collection[str]) -> str:
    """Numbers and dates are typed only where that would spell every one of them as it is."""
    if not values:
        return "string"
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", each) for each in values):
        return "int" if all(abs(int(each)) < 1 << 31 for each in values) else "bigint"
    if all(re.fullmatch(r"-?(0|[1-9][0-9]{0,5})\.([0-9]|[0-9]{1,2}[1-9])", v) for v in values):
        return "double"
    return "date" if all(map(_is_date, values)) else "string"


def _is_date(value: str) -> bool:
    try:
        return datetime.date.fromisoformat(value).isoformat() == value
    except ValueError:
        return False
