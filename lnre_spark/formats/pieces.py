"""Have tasks open the files themselves, and read them with Arrow."""

import functools
import itertools
import math
import pickle
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import types as T

from lnre_spark.engine.frames import cores
from lnre_spark.engine.sail import is_sail
from lnre_spark.files.paths import is_uri
from lnre_spark.formats.base import FILE, SourceFile

Batches = Iterator[pa.RecordBatch]

_TASK_BYTES, _LEAST_TASK_BYTES = 256 << 20, 1 << 20
_LOCAL_OPENING_BYTES, _REMOTE_OPENING_BYTES = 16 << 10, 1 << 20  # read in the time of opening


class Piece(NamedTuple):
    """The lines or row groups of a file that start in this range of its stored bytes."""

    file: SourceFile
    start: int
    end: int


def task_count(spark: SparkSession, files: Sequence[SourceFile]) -> int:
    """Few, as each task shuffles its words, and as many for each core."""
    work = sum(map(_work, files))
    rounds = math.ceil(work / (_TASK_BYTES * cores(spark)))
    if is_sail(spark):  # it runs all tasks at once
        rounds = 1
    return max(min(rounds * cores(spark), work // _LEAST_TASK_BYTES), 1)


def shares(
    files: Sequence[SourceFile], tasks: int, can_split: Callable[[SourceFile], bool]
) -> list[list[Piece]]:
    """About equal work for at most so many tasks."""
    each = sum(map(_work, files)) // tasks + 1
    found: list[list[Piece]] = [[] for _ in range(tasks)]
    done = 0
    for file in files:
        cuts = range(each - done % each, file.size, each) if can_split(file) else ()
        for start, end in itertools.pairwise([0, *cuts, file.size]):
            found[(done + (start + end) // 2) // each].append(Piece(file, start, end))
        done += _work(file)
    return [share for share in found if share]


def read_shares(
    spark: SparkSession,
    shared: Sequence[Sequence[Piece]],
    read: Callable[[Piece], Batches],
    schema: T.StructType,
) -> DataFrame:
    """The rows that `read` makes of each piece, and their `FILE`. A share is a task."""
    # Pickled one by one, so that a task unpacks only its own.
    work = functools.partial(_read_shares, list(map(pickle.dumps, shared)), read)
    numbers = spark.range(len(shared), numPartitions=max(len(shared), 1))
    return numbers.mapInArrow(work, with_file_field(schema))


def with_file_field(schema: T.StructType) -> T.StructType:
    return T.StructType([*schema, T.StructField(FILE, T.StringType())])


def with_path(rows: pa.RecordBatch, path: str) -> pa.RecordBatch:
    return pa.record_batch([*rows.columns, pa.repeat(path, len(rows))], [*rows.schema.names, FILE])


def _read_shares(
    shared: list[bytes], read: Callable[[Piece], Batches], numbers: Batches
) -> Batches:
    for batch in numbers:
        for number in batch.column(0).to_pylist():
            for piece in pickle.loads(shared[number]):
                for rows in read(piece):
                    yield with_path(rows, piece.file.path)


def _work(file: SourceFile) -> int:
    return file.size + (_REMOTE_OPENING_BYTES if is_uri(file.location) else _LOCAL_OPENING_BYTES)
