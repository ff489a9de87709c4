"""Frames of word or n-gram blocks: a `bucket`, and a binary column for each table."""

import functools
import gc
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from lnre_spark.engine.frames import cores, evenly, to_driver
from lnre_spark.formats.parquet_texts import Batches, ParquetTexts
from lnre_spark.text.ngrams.blocks import from_blocks, to_block
from lnre_spark.text.ngrams.grams import Grams
from lnre_spark.text.ngrams.rules import Rules

Texts = DataFrame | ParquetTexts
Tables = dict[str, Grams]
Parcel = tuple[str, int, Grams]  # a table's name, a bucket, and rows for it
RawParcel = tuple[str, int, bytes]  # a block as it is

_WORDS_PER_BUCKET = 8 << 20  # n-grams times their order: what one task holds at a time
_FEW_BUCKETS, _WORTH_A_BUCKET = 16, 1 << 20
_BUCKETS_PER_TASK = 4  # the others wait as blocks, which take a tenth of the memory
_BATCH_BYTES = 1 << 20

# Parquet for blocks, which are large, all different, and packed already.
PLAIN_PAGES = {
    "compression": "none",
    "parquet.enable.dictionary": "false",
    "parquet.column.statistics.enabled": "false",
    "parquet.page.size.row.check.min": "1",
    "parquet.page.size.row.check.max": "1",
    "parquet.page.write-checksum.enabled": "false",
    "parquet.block.size": str(16 << 20),
}


def bucket_count(ngrams: int, order: int) -> int:
    """Enough buckets that one fits in a worker, even if all n-grams differ."""
    for_memory = math.ceil(ngrams * order / _WORDS_PER_BUCKET)
    count = max(for_memory, min(_FEW_BUCKETS, ngrams * order // _WORTH_A_BUCKET), 1)
    step = 8 if count > 8 else 2 if count > 1 else 1  # so that they share out evenly
    return count + -count % step


def counted_blocks(texts: Texts, rules: Rules, buckets: int) -> DataFrame:
    """Each task's `counts`, dealt by their last two words, and its `tallies` in bucket 0."""

    def count(batches: Batches) -> Iterator[Parcel]:
        from lnre_spark.text.ngrams.counting import count_ngrams

        for stretch in count_ngrams(batches, rules):
            yield "tallies", 0, stretch.tallies()
            yield from parcels("counts", stretch.counts(buckets))

    return map_to_blocks(texts, count, ["counts", "tallies"])


def map_to_blocks(
    frame: Texts, work: Callable[[Batches], Iterable[Parcel | RawParcel]], names: Sequence[str]
) -> DataFrame:
    def batch(rows: list[RawParcel]) -> pa.RecordBatch:
        buckets = pa.array([bucket for _, bucket, _ in rows], pa.int32())
        arrays = (_binary([block if name == n else b"" for name, _, block in rows]) for n in names)
        return pa.record_batch([buckets, *arrays], ["bucket", *names])

    def run(batches: Batches) -> Batches:
        rows, size = [], 0
        for name, bucket, table in work(batches):
            rows.append((name, bucket, to_block(table) if isinstance(table, Grams) else table))
            if (size := size + len(rows[-1][-1])) > _BATCH_BYTES:
                yield batch(rows)
                rows, size = [], 0
        yield batch(rows)
        _spare_collections()

    return frame.mapInArrow(run, ", ".join(["bucket int", *(f"{name} binary" for name in names)]))


@functools.cache
def _spare_collections() -> None:
    """After each task Spark collects garbage, which takes 75 ms if it must look through numba."""
    gc.freeze()


def _binary(blocks: list[bytes]) -> pa.Array:
    """Empty blocks are null. `pa.array` would copy a large one several times."""
    sizes = np.array([0, *map(len, blocks)])
    valid, ends = np.packbits(sizes[1:] > 0, bitorder="little"), sizes.cumsum(dtype=np.int32)
    buffers = map(pa.py_buffer, (valid, ends, b"".join(filter(None, blocks))))
    return pa.Array.from_buffers(pa.binary(), len(blocks), list(buffers))


def for_each_bucket(
    frames: Sequence[DataFrame],
    buckets: int,
    step: Callable[[int, Tables], Iterable[Parcel | RawParcel]],
    names: Sequence[str],
) -> DataFrame:
    """Give `step` the tables of each bucket, and make blocks of the tables that it yields."""

    def work(batches: Batches) -> Iterator[Parcel | RawParcel]:
        return itertools.chain.from_iterable(itertools.starmap(step, by_bucket(batches)))

    return map_to_blocks(shuffled(frames, buckets), work, names)


def shuffled(frames: Sequence[DataFrame], buckets: int) -> DataFrame:
    at_once = cores(frames[0].sparkSession)
    tasks = min(buckets, at_once * math.ceil(buckets / (_BUCKETS_PER_TASK * at_once)))
    return evenly(together(frames), tasks, "bucket")


def together(frames: Sequence[DataFrame]) -> DataFrame:
    return functools.reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), frames)


def parcels(name: str, dealt: Iterable[tuple[int, Grams]]) -> Iterator[Parcel]:
    return ((name, bucket, rows) for bucket, rows in dealt)


def by_bucket(batches: Batches) -> Iterator[tuple[int, Tables]]:
    """The tables of each bucket of a `shuffled` frame."""
    blocks: dict[int, dict[str, list[pa.Buffer]]] = defaultdict(lambda: defaultdict(list))
    for batch in batches:
        buckets = batch.column("bucket").to_pylist()
        for name, column in zip(batch.schema.names[1:], batch.columns[1:], strict=True):
            for bucket, block in zip(buckets, column, strict=True):
                if block.is_valid:
                    blocks[bucket][name].append(block.as_buffer())
    for bucket in sorted(blocks):
        yield bucket, from_blocks(blocks.pop(bucket))


def only(frame: DataFrame, *names: str) -> DataFrame:
    """The blocks of some tables. Of a parked frame, the others are not even read."""
    return frame.where(" or ".join(f"{name} is not null" for name in names)).select(
        "bucket", *names
    )


def collect_tables(frame: DataFrame, *names: str) -> Tables:
    """Small tables, on the driver."""
    table = to_driver(only(frame, *names))
    return from_blocks({name: table[name].drop_null().to_pylist() for name in names})
