"""Parquet as pandas, Polars, DuckDB and Spark write it."""

import contextlib
import functools
import itertools
import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import types as T

from lnre_spark.engine.frames import column
from lnre_spark.errors import InputError
from lnre_spark.files.paths import escape_glob, for_spark, is_uri, open_file
from lnre_spark.formats.columns import refuse_missing_text
from lnre_spark.formats.listing import Listing, is_hidden
from lnre_spark.formats.parquet_types import (
    from_nanos,
    plain_type,
    readable_schema,
    with_common_types,
)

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
    rows: int


def read_parquet(spark: SparkSession, listing: Listing, text: str, by_folder: bool) -> Parquet:
    """With `by_folder`, a file that has arrived since the listing may be read too."""
    groups: list[_Alike] = []
    row_groups = largest_page = row_count = 0
    for file in listing.files:
        with open_parquet(file.location) as opened:
            footer = opened.metadata
        row_groups += footer.num_row_groups
        row_count += footer.num_rows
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
        frames = with_common_types(frames, text)
    union = functools.reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), frames)
    plain = local and largest_page <= _MOST_PAGE_BYTES and _is_plain(text, schemas.values())
    return Parquet(union, row_groups, plain, row_count)


def _is_plain(text: str, schemas: Iterable[pa.Schema]) -> bool:
    fields = (each for schema in schemas for each in schema if each.name.lower() == text.lower())
    return {plain_type(each.type) for each in fields} in ({pa.string()}, {pa.list_(pa.string())})


@contextlib.contextmanager
def open_parquet(location: str) -> Iterator[pq.ParquetFile]:
    try:
        # Arrow opens a local file faster than fsspec does.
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
        reader = reader.schema(readable_schema(fields, "", stated))
    frame = reader.parquet(*(escape_glob(for_spark(name)) for name in group.locations))
    if nanos:
        columns = [from_nanos(column(f.name), f.dataType, f.name, nanos) for f in frame.schema]
        frame = frame.select(*(c.alias(n) for c, n in zip(columns, frame.columns, strict=True)))
    return frame
