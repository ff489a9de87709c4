"""Parquet on Sail, which tells no row's file, and reads fewer paths and types than Spark."""

import functools
import textwrap
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from lnre_spark.engine.inputs import note_parquet_inputs
from lnre_spark.engine.locations import path_to_read
from lnre_spark.errors import InputError
from lnre_spark.formats import pieces
from lnre_spark.formats.aliases import folder_of_aliases
from lnre_spark.formats.base import FILE, Listing, SourceFile, path_of
from lnre_spark.formats.parquet_types import readable, spark_schema

_SAIL_READS = (
    pa.types.is_string,
    pa.types.is_large_string,
    lambda kind: str(kind) == "string_view",
    pa.types.is_binary,
    pa.types.is_large_binary,
    pa.types.is_boolean,
    pa.types.is_signed_integer,
    pa.types.is_float32,
    pa.types.is_float64,
    pa.types.is_decimal128,
    pa.types.is_date32,
    pa.types.is_timestamp,
    pa.types.is_list,
    pa.types.is_struct,
    pa.types.is_map,
)
_NAME_LENGTH = 200
_BATCH_ROWS = 1024


def read_alike(
    spark: SparkSession,
    listing: Listing,
    files: Sequence[SourceFile],
    stored: pa.Schema,
    with_file: bool,
) -> DataFrame:
    """Files with one schema. Sail's own reader is preferred, as it skips what a job leaves out."""
    wanted = readable(stored)
    schema = spark_schema(wanted)
    if not all(_sail_reads(each.type) for each in stored if each.name in schema.names):
        shares = pieces.shares(spark, files, lambda file: True)
        read = functools.partial(_row_groups, wanted)
        return pieces.read_shares(spark, shares, read, schema)
    if with_file:
        return _with_file(spark, listing, files, schema)
    return _linked(spark, listing, {f"{n}.parquet": file for n, file in enumerate(files)}, schema)


def _sail_reads(kind: pa.DataType) -> bool:
    inner = (kind.field(number).type for number in range(kind.num_fields))
    return any(test(kind) for test in _SAIL_READS) and all(map(_sail_reads, inner))


def _linked(
    spark: SparkSession, listing: Listing, files: dict[str, SourceFile], schema: T.StructType
) -> DataFrame:
    """From one folder of links, so that exactly these files are read, whatever their names."""
    folder = folder_of_aliases(listing, files)
    note_parquet_inputs({f"{folder}/{alias}": file.path for alias, file in files.items()})
    return spark.read.schema(schema).parquet(path_to_read(spark, folder))


def _with_file(
    spark: SparkSession, listing: Listing, files: Sequence[SourceFile], schema: T.StructType
) -> DataFrame:
    """Each link lies in name=value folders that spell its file's path, and so give a column."""
    root = path_of(listing.root)
    spelt = [textwrap.wrap(file.path[len(root) :].encode().hex(), _NAME_LENGTH) for file in files]
    names = [f"{FILE}_{depth}" for depth in range(max(map(len, spelt), default=1))]
    links = {}
    for file, parts in zip(files, spelt, strict=True):
        values = parts + [""] * (len(names) - len(parts))
        folders = (f"{name}={value}" for name, value in zip(names, values, strict=True))
        links["/".join([*folders, "0.parquet"])] = file
    folder_fields = [T.StructField(name, T.StringType()) for name in names]
    frame = _linked(spark, listing, links, T.StructType([*schema, *folder_fields]))
    path = F.concat(F.lit(root), F.unhex(F.concat_ws("", *names)).cast("string"))
    return frame.withColumn(FILE, path).drop(*names)


def _row_groups(schema: pa.Schema, piece: pieces.Piece) -> pieces.Tables:
    file = piece.file
    try:
        with pieces.opened(file) as stored, pq.ParquetFile(stored) as parquet:
            count = parquet.num_row_groups
            groups = [n for n in range(count) if piece.start <= n * file.size // count < piece.end]
            for batch in parquet.iter_batches(_BATCH_ROWS, groups, use_threads=False):
                yield pa.table(batch).select(schema.names).cast(schema, safe=False)  # nanoseconds
    except (pa.ArrowInvalid, OSError) as error:
        raise InputError(
            f"cannot read {file.path}, which is damaged or has just changed; "
            "restore it or move it away"
        ) from error
