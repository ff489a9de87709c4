"""Frames of n-gram blocks: a `bucket`, and a binary column for each table that they carry."""

import functools
import itertools
import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from lnre_spark.corpus.frames import to_driver
from lnre_spark.text.ngrams.blocks import from_blocks, to_block
from lnre_spark.text.ngrams.grams import Grams
from lnre_spark.text.ngrams.rules import Rules

Tables = dict[str, Grams]
Parcel = tuple[str, int, Grams]  # a table's name, a bucket, and rows for it
RawParcel = tuple[str, int, np.ndarray]  # with bytes that go into a block as they are

_WORDS_PER_BUCKET = 8 << 20  # n-grams times their order: what one task holds at a time
_FEW_BUCKETS, _WORTH_A_BUCKET = 16, 1 << 18


def bucket_count(tokens: int, order: int) -> int:
    """Enough buckets that one fits in a worker, even if every n-gram is new."""
    for_memory = math.ceil(tokens * order / _WORDS_PER_BUCKET)
    return max(for_memory, min(_FEW_BUCKETS, tokens // _WORTH_A_BUCKET), 1)


def counted_blocks(documents: DataFrame, rules: Rules, buckets: int) -> DataFrame:
    """Each task's `counts`, dealt by their last two words, and its `tallies` in bucket 0."""

    def count(batches: Iterable[pa.RecordBatch]) -> Iterator[Parcel]:
        from lnre_spark.text.ngrams.counting import count_ngrams

        for stretch in count_ngrams(batches, rules):
            yield "tallies", 0, stretch.tallies()
            yield from (("counts", bucket, grams) for bucket, grams in stretch.counts(buckets))

    texts = documents.select("text", "document_hash", *["is_test"] * rules.padded)
    return map_to_blocks(texts, count, ["counts", "tallies"])


def map_to_blocks(
    frame: DataFrame,
    work: Callable[[Iterable[pa.RecordBatch]], Iterable[Parcel | RawParcel]],
    names: Sequence[str],
) -> DataFrame:
    def run(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for name, bucket, rows in work(batches):
            block = to_block(rows) if isinstance(rows, Grams) else pa.py_buffer(rows)
            ends = pa.py_buffer(np.array([0, block.size], np.int32))
            filled = pa.Array.from_buffers(pa.binary(), 1, [None, ends, block])
            blocks = [filled if each == name else pa.nulls(1, pa.binary()) for each in names]
            yield pa.record_batch([pa.array([bucket], pa.int32()), *blocks], ["bucket", *names])

    return frame.mapInArrow(run, ", ".join(["bucket int", *(f"{name} binary" for name in names)]))


def for_each_bucket(
    frames: Sequence[DataFrame],
    buckets: int,
    step: Callable[[int, Tables], Iterable[Parcel | RawParcel]],
    names: Sequence[str],
) -> DataFrame:
    """Give `step` the tables of each bucket, and make blocks of the tables that it yields."""

    def work(batches: Iterable[pa.RecordBatch]) -> Iterator[Parcel | RawParcel]:
        for bucket, tables in by_bucket(batches):
            yield from step(bucket, tables)

    return map_to_blocks(shuffled(frames, buckets), work, names)


def shuffled(frames: Sequence[DataFrame], buckets: int) -> DataFrame:
    tasks = math.ceil(buckets / 2)
    return together(frames).repartition(tasks, "bucket").sortWithinPartitions("bucket")


def together(frames: Sequence[DataFrame]) -> DataFrame:
    return functools.reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), frames)


def dealt(name: str, table: Grams, buckets: np.ndarray) -> Iterator[Parcel]:
    """Send each row of `table` to its bucket."""
    return ((name, bucket, rows) for bucket, rows in table.split(buckets))


def by_bucket(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, Tables]]:
    """The tables of each bucket of a `shuffled` frame."""
    rows = (batch.slice(row, 1) for batch in batches for row in range(len(batch)))
    for bucket, group in itertools.groupby(rows, lambda row: row.column("bucket")[0].as_py()):
        yield bucket, _tables(group)


def only(frame: DataFrame, *names: str) -> DataFrame:
    """The blocks of some tables. Of a parked frame, the others are not even read."""
    present = functools.reduce(operator.or_, (F.col(name).isNotNull() for name in names))
    return frame.select("bucket", *names).where(present)


def collect_tables(frame: DataFrame, *names: str) -> Tables:
    """Small tables, on the driver."""
    return _tables(to_driver(only(frame, *names)).to_batches())


def _tables(batches: Iterable[pa.RecordBatch]) -> Tables:
    blocks: dict[str, list[pa.Buffer]] = defaultdict(list)
    for batch in batches:
        for name in batch.schema.names[1:]:
            blocks[name] += [block.as_buffer() for block in batch.column(name) if block.is_valid]
    return from_blocks(blocks)
