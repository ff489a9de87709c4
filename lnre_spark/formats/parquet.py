"""Parquet as pandas, Polars, DuckDB and Spark write it."""

import functools
import json
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession

from lnre_spark.engine.frames import column
from lnre_spark.engine.readers import has_hadoop
from lnre_spark.errors import InputError
from lnre_spark.files.paths import in_parallel, read_range
from lnre_spark.formats import parquet_on_sail
from lnre_spark.formats.base import Files, Format, Listing, Reading, Rows, SourceFile
from lnre_spark.formats.columns import refuse_missing_text
from lnre_spark.formats.parquet_types import (
    from_nanos,
    readable,
    spark_schema,
    with_common_types,
)
from lnre_spark.formats.scanning import scan

_PLAIN_TYPES = (
    pa.string(),
    pa.list_(pa.string()),
    pa.date32(),
    pa.int32(),
    pa.int64(),
    pa.float64(),
)
_MAGIC = b"PAR1"
_TAIL_BYTES = 1 << 14  # holds most footers


@dataclass
class _Alike:
    """Files with one schema."""

    schema: pq.ParquetSchema
    files: list[SourceFile] = field(default_factory=list)


def read(spark: SparkSession, listing: Listing, request: Reading) -> Rows:
    """With the union of the files' columns."""
    if not listing.on_driver:
        reader = spark.read.format("parquet").option("mergeSchema", True)
        return Rows(scan(spark, reader, listing, listing.files, "*", with_file=request.with_file))
    groups: list[_Alike] = []
    total = row_groups = 0
    for file, footer in zip(listing.files, in_parallel(_footer, listing.files), strict=True):
        total += footer.num_rows
        row_groups += footer.num_row_groups
        if footer.num_rows or (file is listing.files[-1] and not groups):
            group = next((g for g in groups if g.schema.equals(footer.schema)), None)
            if group is None:
                groups.append(group := _Alike(footer.schema))
            group.files.append(file)
    names = {group.files[0].path: group.schema.to_arrow_schema().names for group in groups}
    refuse_missing_text(names, request.text)

    def rows_of(files: Files) -> DataFrame:
        chosen = set(files)
        kept = (_Alike(g.schema, [file for file in g.files if file in chosen]) for g in groups)
        frames = [_read_alike(spark, listing, group, request.with_file) for group in kept]
        if len(frames) > 1:
            frames = with_common_types(frames, request.text)
        return functools.reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), frames)

    return Rows(rows_of(listing.files), total, row_groups, None if has_hadoop(spark) else rows_of)


def _footer(file: SourceFile) -> pq.FileMetaData:
    """By one request as a rule, where opening the file would take several."""

    def last(count: int) -> bytes:
        return read_range(file.location, max(file.size - count, 0), file.size) if file.size else b""

    tail = last(_TAIL_BYTES)
    needed = int.from_bytes(tail[-8:-4], "little") + 8
    if tail.endswith(_MAGIC) and len(tail) < needed <= file.size:
        tail = last(needed)
    try:
        return pq.read_metadata(pa.BufferReader(tail))
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{file.location} is damaged, is still being written or is not Parquet; "
            "restore it or move it away"
        ) from error


def _read_alike(spark: SparkSession, listing: Listing, group: _Alike, with_file: bool) -> DataFrame:
    if not has_hadoop(spark):
        stored = group.schema.to_arrow_schema()
        return parquet_on_sail.read_alike(spark, listing, group.files, stored, with_file)
    reader = spark.read.format("parquet")
    leaves = {leaf.path: json.loads(leaf.logical_type.to_json()) for leaf in group.schema}
    nanos = [
        path
        for path, kind in leaves.items()
        if kind["Type"] == "Timestamp" and kind["timeUnit"] == "nanoseconds"
    ]
    fields = group.schema.to_arrow_schema()
    # Spark's own inference refuses the whole file for one such column, even an unused one.
    odd = nanos or any(kind["Type"] in ("Time", "UUID", "Null") for kind in leaves.values())
    kinds = readable(fields).types  # inference also costs a job
    is_plain = len(kinds) == len(fields) and all(kind in _PLAIN_TYPES for kind in kinds)
    if odd or is_plain:
        int96 = [leaf.path for leaf in group.schema if leaf.physical_type == "INT96"]
        stated = dict.fromkeys(nanos, pa.int64()) | dict.fromkeys(int96, pa.timestamp("us", "UTC"))
        reader = reader.schema(spark_schema(readable(fields, stated)))
    frame = scan(spark, reader, listing, group.files, "*", with_file=with_file)
    if nanos:
        columns = [from_nanos(column(f.name), f.dataType, f.name, nanos) for f in frame.schema]
        frame = frame.select(*(c.alias(n) for c, n in zip(columns, frame.columns, strict=True)))
    return frame


FORMAT = Format("parquet", read, ("parquet", "parq", "pq"), _MAGIC)
