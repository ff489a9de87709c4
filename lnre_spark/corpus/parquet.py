"""Parquet as pandas, Polars, DuckDB and Spark write it."""

import contextlib
import functools
import itertools
import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import from_arrow_type

from lnre_spark.corpus.columns import refuse_missing_text
from lnre_spark.corpus.dates import floor_divide, utc_date
from lnre_spark.corpus.frames import column, quoted
from lnre_spark.corpus.listing import Listing, is_hidden
from lnre_spark.errors import InputError
from lnre_spark.files.paths import escape_glob, for_spark, is_uri, open_file

_PLAIN_TYPES = (
    pa.string(),
    pa.list_(pa.string()),
    pa.date32(),
    pa.int32(),
    pa.int64(),
    pa.float64(),
)
PAGE_ROWS = 1024  # writers put at least this many rows into a page, which a reader holds whole
_MOST_PAGE_BYTES = 256 << 20
_BUFFER_BYTES = 1 << 16  # one is cleared for every file


@dataclass
class _Alike:
    """Files with one schema."""

    schema: pq.ParquetSchema
    locations: list[str] = field(default_factory=list)


class Parquet(NamedTuple):
    frame: DataFrame  # with the union of the files' columns
    row_groups: int
    plain_text: bool  # the text is a column of local files, in pages that fit in a worker


def read_parquet(spark: SparkSession, listing: Listing, text: str, by_folder: bool) -> Parquet:
    """With `by_folder`, a file that has arrived since the listing may be read too."""
    groups: list[_Alike] = []
    row_groups = largest_page = 0
    for file in listing.files:
        with open_parquet(file.location) as opened:
            footer = opened.metadata
        row_groups += footer.num_row_groups
        for rows in map(footer.row_group, range(footer.num_row_groups)):
            page = rows.total_byte_size * PAGE_ROWS // max(rows.num_rows, PAGE_ROWS)
            largest_page = max(largest_page, page)
        if footer.num_rows or (file is listing.files[-1] and not groups):
            group = next((g for g in groups if g.schema.equals(footer.schema)), None)
            if group is None:
                groups.append(group := _Alike(footer.schema))
            group.locations.append(file.location)
    schemas = {group.locations[0]: group.schema.to_arrow_schema() for group in groups}
    refuse_missing_text({name: schema.names for name, schema in schemas.items()}, text)
    local = for_spark(listing.root).startswith("file:")
    for group in groups if local and by_folder else ():
        group.locations = _whole_folders(group.locations)
    frames = [_read_alike(spark, group, listing.root) for group in groups]
    if len(frames) > 1:
        frames = _with_common_types(frames, text)
    union = functools.reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), frames)
    kinds = {
        plain_type(f.type) for s in schemas.values() for f in s if f.name.lower() == text.lower()
    }
    plain = len(kinds) == 1 and kinds <= {pa.string(), pa.list_(pa.string())}
    return Parquet(union, row_groups, plain and local and largest_page <= _MOST_PAGE_BYTES)


@contextlib.contextmanager
def open_parquet(location: str) -> Iterator[pq.ParquetFile]:
    try:
        # Arrow opens a local file in a fifth of fsspec's time.
        with open_file(location) if is_uri(location) else pa.OSFile(location) as file:
            yield pq.ParquetFile(file, buffer_size=_BUFFER_BYTES, pre_buffer=False)
    except (FileNotFoundError, PermissionError) as error:
        cause = "it has just gone" if isinstance(error, FileNotFoundError) else "permission denied"
        raise InputError(f"cannot open {location}: {cause}; check the path") from error
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{location} is damaged or is not Parquet; restore it or move it away"
        ) from error


def _whole_folders(files: list[str]) -> list[str]:
    """A folder in place of its files, if it has no others: Spark takes milliseconds a path."""
    paths = []
    for folder, inside in itertools.groupby(files, os.path.dirname):
        listed = list(inside)
        present = {f"{folder}/{name}" for name in os.listdir(folder) if not is_hidden(name)}
        paths += [folder] if len(listed) > 1 and present == set(listed) else listed
    return paths


def _read_alike(spark: SparkSession, group: _Alike, root: str) -> DataFrame:
    reader = spark.read.options(basePath=for_spark(root), **{"io.file.buffer.size": _BUFFER_BYTES})
    leaves = {leaf.path: json.loads(leaf.logical_type.to_json()) for leaf in group.schema}
    nanos = [
        path
        for path, kind in leaves.items()
        if kind["Type"] == "Timestamp" and kind["timeUnit"] == "nanoseconds"
    ]
    fields = list(group.schema.to_arrow_schema())
    # Spark's own inference refuses the whole file for one such column, even an unused one.
    odd = nanos or any(kind["Type"] in ("Time", "UUID", "Null") for kind in leaves.values())
    if odd or all(plain_type(each.type) in _PLAIN_TYPES for each in fields):  # it also costs a job
        int96 = [leaf.path for leaf in group.schema if leaf.physical_type == "INT96"]
        stated = dict.fromkeys(nanos, T.LongType()) | dict.fromkeys(int96, T.TimestampType())
        reader = reader.schema(_readable(fields, "", stated))
    frame = reader.parquet(*(escape_glob(for_spark(name)) for name in group.locations))
    if nanos:
        columns = [_from_nanos(column(f.name), f.dataType, f.name, nanos) for f in frame.schema]
        frame = frame.select(*(c.alias(n) for c, n in zip(columns, frame.columns, strict=True)))
    return frame


def _readable(
    fields: list[pa.Field], prefix: str, stated: Mapping[str, T.DataType]
) -> T.StructType:
    """The fields that Spark can read; `stated` gives the types of some, by their dotted path."""
    struct = T.StructType()
    for each in fields:
        path, kind = prefix + each.name, each.type
        if path in stated:
            struct.add(each.name, stated[path])
        elif pa.types.is_struct(kind):
            if inner := _readable(list(kind), f"{path}.", stated):
                struct.add(each.name, inner)
        elif pa.types.is_unsigned_integer(kind):
            struct.add(each.name, T.DecimalType(20) if kind.bit_width == 64 else T.LongType())
        elif not (pa.types.is_null(kind) or pa.types.is_time(kind)):
            try:
                struct.add(each.name, from_arrow_type(plain_type(kind), prefer_timestamp_ntz=True))
            except TypeError:
                continue
    return struct


def plain_type(kind: pa.DataType) -> pa.DataType:
    """Arrow's large and dictionary types are the same as the plain ones in Parquet."""
    if pa.types.is_dictionary(kind):
        return plain_type(kind.value_type)
    if pa.types.is_large_list(kind) or pa.types.is_list(kind):
        return pa.list_(plain_type(kind.value_type))
    return pa.string() if str(kind) in ("large_string", "string_view") else kind


def _from_nanos(value: Column, kind: T.DataType, path: str, nanos: list[str]) -> Column:
    if path in nanos:
        return F.timestamp_micros(floor_divide(value, 1000))
    if isinstance(kind, T.StructType):
        for each in kind:
            inner = _from_nanos(value[each.name], each.dataType, f"{path}.{each.name}", nanos)
            value = value.withField(quoted(each.name), inner)
    return value


def _with_common_types(frames: list[DataFrame], text: str) -> list[DataFrame]:
    """Where files disagree on a plain column's type, it is read as text in all of them."""
    kinds: dict[str, set[str]] = {}
    for frame in frames:
        for each in frame.schema:
            numeric = isinstance(each.dataType, T.NumericType)
            kinds.setdefault(each.name.lower(), set()).add(
                "number" if numeric else each.dataType.typeName()
            )

    if len(kinds.get(text.lower(), ())) > 1:
        raise InputError(
            f"the column {text!r} is {' in some files and '.join(sorted(kinds[text.lower()]))} "
            "in others; count the two kinds of file separately"
        )

    def unified(each: T.StructField) -> Column:
        value = column(each.name)
        if len(kinds[each.name.lower()]) == 1:
            return value
        if isinstance(each.dataType, T.TimestampType):
            value = utc_date(value)
        return value.cast("string").alias(each.name)

    return [frame.select(*map(unified, frame.schema)) for frame in frames]
