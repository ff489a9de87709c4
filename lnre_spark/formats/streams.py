"""The text of files that Spark's own readers cannot be trusted with, in Python.

Those readers replace bytes that they cannot decode, and know few encodings and no xz. So Spark,
with its credentials, only fetches the bytes, and the workers unpack and decode them strictly.
"""

import bz2
import contextlib
import functools
import gzip
import io
import itertools
import json
import lzma
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from lnre_spark.engine.frames import column, cores, to_driver
from lnre_spark.errors import InputError
from lnre_spark.files.paths import for_spark, in_parallel, open_file, reaching
from lnre_spark.files.text import decoded, refuse_nul
from lnre_spark.formats.base import FILE, Listing, SourceFile
from lnre_spark.formats.scanning import scan

# Of a text file, a line or a CSV field. More could not be one document, so reading stops there.
MOST_CHARACTERS = 256 << 20
SPARK_UNPACKS = (".gz", ".bz2")

Row = Sequence[str | None]
Batches = Iterator[pa.RecordBatch]

_UNPACKERS: dict[str, Callable[..., Any]] = {"gz": gzip.open, "bz2": bz2.open, "xz": lzma.open}
_MOST_WHOLE_BYTES = 64 << 20  # a larger file comes in pieces
_BATCH_CHARACTERS = 4 << 20
_WORTH_SPREADING_BYTES = 2 << 20
_CORES_A_READER = 2  # it keeps the JVM and Python busy at once
_BUFFER_BYTES = 1 << 16


def is_packed(path: str) -> bool:
    return path.rpartition(".")[2].lower() in _UNPACKERS


def read_streams(
    spark: SparkSession,
    listing: Listing,
    files: Sequence[SourceFile],
    encoding: str,
    parse: Callable[[IO[str], str], Iterable[Row]],
    names: Sequence[str],
) -> DataFrame:
    """The rows that `parse` makes of each file's text and path: `names`, and then `FILE`."""
    schema = T.StructType([T.StructField(name, T.StringType()) for name in (*names, FILE)])
    small = [file for file in files if file.size <= _MOST_WHOLE_BYTES]
    large = [file for file in files if file.size > _MOST_WHOLE_BYTES]
    frames = []
    if small:
        work = functools.partial(_parse_files, parse, encoding, schema.names, False)
        frames.append(_whole(spark, listing, small).mapInArrow(work, schema))
    if large:
        work = functools.partial(_parse_files, parse, encoding, schema.names, True)
        frames.append(_in_pieces(spark, listing, large).mapInArrow(work, schema))
    return functools.reduce(lambda one, other: one.union(other), frames)


def survey(
    spark: SparkSession, listing: Listing, encoding: str, look: Callable[[IO[str], str], Any]
) -> dict[str, Any]:
    """By each file's path, what `look` sees at the start of its text: any JSON value."""
    if listing.on_driver:
        found = in_parallel(functools.partial(_look_at, look, encoding), listing.files)
        return dict(zip((file.path for file in listing.files), found, strict=True))

    def as_row(text: IO[str], path: str) -> list[Row]:
        return [[json.dumps(look(text, path))]]

    seen = to_driver(read_streams(spark, listing, listing.files, encoding, as_row, ["seen"]))
    return dict(sorted((row[FILE], json.loads(row["seen"])) for row in seen.to_pylist()))


def spread(spark: SparkSession, frame: DataFrame, files: Sequence[SourceFile]) -> DataFrame:
    """Share out the rows of files that one task each must read, if that leaves cores idle."""
    is_large = sum(file.size for file in files) > _WORTH_SPREADING_BYTES
    if is_large and _CORES_A_READER * len(files) < cores(spark):
        return frame.repartition(cores(spark), *map(column, frame.columns))
    return frame


def lines(text: IO[str], path: str) -> Iterator[str]:
    for number, line in enumerate(iter(functools.partial(text.readline, MOST_CHARACTERS), ""), 1):
        if number == 1:
            refuse_nul(line, path)
        if len(line) == MOST_CHARACTERS:
            raise InputError(
                f"line {number} of {path} is above the limit of {MOST_CHARACTERS >> 20} MiB; "
                "write one document a line, and split a longer one"
            )
        yield line


def _look_at(look: Callable[[IO[str], str], Any], encoding: str, file: SourceFile) -> Any:
    with (
        reaching(file.location),
        open_file(file.location, block_size=_BUFFER_BYTES) as stored,
        _opened(stored, file.path, encoding, unpack=True) as text,
    ):
        return look(text, file.path)


@contextlib.contextmanager
def _opened(stored: IO[bytes], path: str, encoding: str, unpack: bool) -> Iterator[IO[str]]:
    if unpack and is_packed(path):
        stored = _UNPACKERS[path.rpartition(".")[2].lower()](stored)
    with decoded(stored, path, encoding, newline="") as text:
        yield text


def _whole(spark: SparkSession, listing: Listing, files: Sequence[SourceFile]) -> DataFrame:
    return scan(spark, spark.read.format("binaryFile"), listing, files, "content")


def _in_pieces(spark: SparkSession, listing: Listing, files: Sequence[SourceFile]) -> DataFrame:
    """The bytes between line feeds, which Spark hands on unchanged: a task for each file."""
    piece = F.concat(F.lit("\n"), F.col("value")).cast("binary").alias("content")
    start = F.col("_metadata.file_block_start").alias("start")
    frames = []
    for file in files:
        reader = spark.read.format("text").option("lineSep", "\n")
        pieces = scan(spark, reader, listing, [file], piece, start, with_file=False).coalesce(1)
        # Spark joins a file's blocks in order, unless it knows on which machines they lie.
        if not for_spark(file.location).startswith("file:"):
            numbered = pieces.withColumn("number", F.monotonically_increasing_id())
            pieces = numbered.sortWithinPartitions("start", "number")
        frames.append(pieces.select("content", "start", F.lit(file.path).alias(FILE)))
    if len(frames) > 1:  # Spark 4 would make one task of a union of nothing but single tasks
        nothing = spark.range(2, numPartitions=2).where("id < 0")
        frames.append(nothing.selectExpr("binary('')", "id", "''"))
    return functools.reduce(lambda one, other: one.union(other), frames)


def _in_order(batches: Batches) -> Batches:
    """Of one file. Blocks out of order would cut records apart."""
    last = 0
    for batch in batches:
        starts = np.append(last, batch.column("start").to_numpy())
        if (np.diff(starts) < 0).any():
            raise InputError(
                f"Spark gave the blocks of {batch.column(FILE)[0]} out of order; "
                "compress it with gzip, or convert it to Parquet"
            )
        last = starts[-1]
        yield batch


def _parse_files(
    parse: Callable[[IO[str], str], Iterable[Row]],
    encoding: str,
    names: list[str],
    in_pieces: bool,
    batches: Batches,
) -> Batches:
    if in_pieces:
        batches = _in_order(batches)

    def rows() -> Iterator[Row]:
        for path, runs in itertools.groupby(_runs(batches), operator.itemgetter(0)):
            chunks = (chunk for _, chunk in runs)
            stored = io.BufferedReader(_Chunks(_rejoined(chunks) if in_pieces else chunks))
            unpacked = in_pieces and path.endswith(SPARK_UNPACKS)
            with _opened(stored, path, encoding, unpack=not unpacked) as text:
                for row in parse(text, path):
                    yield (*row, path)

    waiting, size = [], 0
    for row in rows():
        waiting.append(row)
        size += sum(map(len, filter(None, row)))
        if size > _BATCH_CHARACTERS:
            yield _batch(waiting, names)
            waiting, size = [], 0
    if waiting:
        yield _batch(waiting, names)


def _batch(rows: list[Row], names: list[str]) -> pa.RecordBatch:
    columns = [pa.array(values, pa.string()) for values in zip(*rows, strict=True)]
    return pa.record_batch(columns, names)


def _runs(batches: Batches) -> Iterator[tuple[str, memoryview]]:
    """The content of consecutive rows of one file, joined."""
    for batch in batches:
        content = batch.column("content").cast(pa.large_binary())
        paths = pc.run_end_encode(batch.column(FILE))
        ends = pa.array([0, *paths.run_ends.to_pylist()], pa.int32())
        runs = pc.binary_join(pa.ListArray.from_arrays(ends, content), pa.scalar(b"", content.type))
        for path, run in zip(paths.values.to_pylist(), runs, strict=True):
            yield path, memoryview(run.as_buffer()).cast("B")


def _rejoined(chunks: Iterator[memoryview]) -> Iterator[memoryview]:
    """Without the line feed that was put before the first piece."""
    first = next(chunks)[1:]
    size = 0
    for chunk in itertools.chain([first], chunks):
        size += len(chunk)
        yield chunk
    if size % 2:  # Spark drops a last line feed, which in UTF-16 is half a character
        yield memoryview(b"\n")


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[memoryview]) -> None:
        self._chunks = filter(len, chunks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or next(self._chunks, self._rest)
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size
