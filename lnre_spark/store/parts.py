"""Parts: Parquet folders of counts by unit, date, source and document bucket."""

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from lnre_spark.corpus.documents import with_buckets
from lnre_spark.formats.columns import trimmed
from lnre_spark.store.folder import StoreFolder
from lnre_spark.store.units import UNIT, Unit, among
from lnre_spark.text.tokenizer import Tokenizer

CELL = ("date", "source", "document_bucket")
SCHEMA = (
    "word string, tally byte, tf long, df long, witness int, "
    "unit long, date date, source string, document_bucket int"
)
MERGED_AT_ONCE = 8


def count_cells(documents: DataFrame, tokenizer: Tokenizer) -> DataFrame:
    """The rows of a part, from documents that have a `UNIT`."""

    def count(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        from lnre_spark.text.counting import count_words

        return count_words(_one_unit_each(batches), tokenizer, ["unit", *CELL])

    texts = with_buckets(documents).select(
        "text", "document_hash", F.col(UNIT).alias("unit"), *CELL
    )
    return texts.mapInArrow(count, SCHEMA)


def _one_unit_each(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Dropped tokens are tallied by batch, and must leave the store with their own unit."""
    for batch in batches:
        units = batch.column("unit").to_numpy()
        _, firsts, lengths = np.unique(units, return_index=True, return_counts=True)
        if np.count_nonzero(np.diff(units)) >= len(firsts) > 0:
            batch = batch.take(np.argsort(units, kind="stable"))
            firsts = np.cumsum(lengths) - lengths
        yield from map(batch.slice, firsts, lengths)


def live_cells(spark: SparkSession, folder: StoreFolder, units: Sequence[Unit]) -> DataFrame:
    """The rows of the live ones among `units`, which must list the dead ones of their parts."""
    dead = _by_part(unit for unit in units if not unit.live)
    live = _by_part(unit for unit in units if unit.live)
    whole = [part for part in live if part not in dead]
    frames = [folder.read(spark, SCHEMA, *whole)] if whole else []
    for part in live.keys() & dead.keys():
        frames.append(folder.read(spark, SCHEMA, part).where(~among("unit", dead[part])))
    return _cells(frames)


def cells_of(spark: SparkSession, folder: StoreFolder, units: Iterable[Unit]) -> DataFrame | None:
    """The rows of just these units; None if they have none."""
    frames = [
        folder.read(spark, SCHEMA, part).where(among("unit", ids))
        for part, ids in _by_part(units).items()
    ]
    return _cells(frames) if frames else None


def _cells(frames: Iterable[DataFrame]) -> DataFrame:
    """A store may hold sources with outer spaces, which a corpus drops."""
    return union(frames).withColumn("source", trimmed(F.col("source")))


def parts_to_merge(units: Iterable[Unit]) -> set[str]:
    """Parts that are mostly dead, and those of any size class that has too many.

    So n runs leave O(log n) parts, and each row is rewritten O(log n) times.
    """
    live: Counter[str] = Counter()
    dead: Counter[str] = Counter()
    for unit in units:
        if unit.part:
            (live if unit.live else dead)[unit.part] += unit.rows
    chosen = {part for part in live if dead[part] > live[part]}
    classes = defaultdict(list)
    for part, rows in live.items():
        classes[int(math.log(rows, MERGED_AT_ONCE))].append(part)
    return chosen.union(*(parts for parts in classes.values() if len(parts) >= MERGED_AT_ONCE))


def _by_part(units: Iterable[Unit]) -> dict[str, list[int]]:
    ids = defaultdict(list)
    for unit in units:
        if unit.part:
            ids[unit.part].append(unit.unit)
    return dict(ids)


def union(frames: Iterable[DataFrame]) -> DataFrame:
    """Columns that a frame lacks are null."""
    return functools.reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), frames)
