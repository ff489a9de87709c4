"""Have tasks open the files themselves, and read them with Arrow."""

import functools
import itertools
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import types as T

from lnre_spark.engine.readers import reading_tasks
from lnre_spark.files.paths import for_spark, is_uri, open_file
from lnre_spark.formats.base import FILE, SourceFile

Batches = Iterator[pa.RecordBatch]
Tables = Iterator[pa.Table]

_LEAST_TASK_BYTES = _LEAST_BATCH_BYTES = 1 << 20
_OPENING_BYTES = 16 << 10  # could be read in the time that it takes to open a file


class Piece(NamedTuple):
    """The lines or row groups of a file that start in this range of its stored bytes."""

    file: SourceFile
    start: int
    end: int


def shares(
    spark: SparkSession, files: Sequence[SourceFile], can_split: Callable[[SourceFile], bool]
) -> list[list[Piece]]:
    """About equal work for each task."""
    work = sum(file.size + _OPENING_BYTES for file in files)
    tasks = min(reading_tasks(spark, work), work // _LEAST_TASK_BYTES + 1)
    each = work // tasks + 1
    found: list[list[Piece]] = [[] for _ in range(tasks)]
    done = 0
    for file in files:
        cuts = range(each - done % each, file.size, each) if can_split(file) else ()
        for start, end in itertools.pairwise([0, *cuts, file.size]):
            found[(done + (start + end) // 2) // each].append(Piece(file, start, end))
        done += file.size + _OPENING_BYTES
    return [share for share in found if share]


def read_shares(
    spark: SparkSession,
    shared: Sequence[Sequence[Piece]],
    read: Callable[[Piece], Tables],
    schema: T.StructType,
) -> DataFrame:
    """The rows that `read` makes of each piece, and their `FILE`. A share is a task."""
    # Pickled one by one, so that a task unpacks only its own.
    work = functools.partial(_read_shares, list(map(pickle.dumps, shared)), read)
    numbers = spark.range(len(shared), numPartitions=max(len(shared), 1))
    return numbers.mapInArrow(work, with_file_field(schema))


def is_on_disk(file: SourceFile) -> bool:
    """Whether a task can open it without the engine's credentials."""
    return not is_uri(file.location) and for_spark(file.location).startswith("file:")


def opened(file: SourceFile) -> IO[bytes]:
    if is_uri(file.location):
        return open_file(file.location, block_size=1 << 16)
    return open(file.location, "rb")  # several times faster than fsspec


def with_file_field(schema: T.StructType) -> T.StructType:
    return T.StructType([*schema, T.StructField(FILE, T.StringType())])


def batched(files: Iterable[tuple[str, Tables]]) -> Batches:
    """Given files' paths and rows: the rows with their `FILE`, and those of small ones joined."""
    waiting, size = [], 0
    for path, tables in files:
        for table in tables:
            waiting.append(table.append_column(FILE, pa.repeat(path, len(table))))
            size += table.get_total_buffer_size()
            if size >= _LEAST_BATCH_BYTES:
                yield from pa.concat_tables(waiting).combine_chunks().to_batches()
                waiting, size = [], 0
    if waiting:
        yield from pa.concat_tables(waiting).combine_chunks().to_batches()


def _read_shares(shared: list[bytes], read: Callable[[Piece], Tables], numbers: Batches) -> Batches:
    own = (pickle.loads(shared[n]) for batch in numbers for n in batch.column(0).to_pylist())
    return batched((piece.file.path, read(piece)) for share in own for piece in share)
