"""Reading parts: the counts by unit, date, source and document percentile."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from lnre_spark.engine.blocks import Batches, as_batches, block_schema, gathered
from lnre_spark.engine.frames import union
from lnre_spark.engine.order import ready_to_explode
from lnre_spark.engine.partitions import Message
from lnre_spark.store.folder import StoreFolder
from lnre_spark.store.slice_counts import (
    FINGERPRINTS,
    LABELS,
    PART_SCHEMA,
    PERCENTILE,
    TOTAL_NAMES,
    WITH_COUNTS,
    SliceCounts,
    decoded,
)
from lnre_spark.store.units import Unit, is_among

STORED = "lnre_stored"  # in a task: the first column, a struct of all that is no label
IS_CHOSEN = "is_chosen"
_READING = "reading"  # numbers the parts of which only some units are chosen
ROWS_AT_ONCE = (
    2 << 20
)  # each table is dealt into many blocks, and small ones cost more than they hold

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class StoredSlices:
    """Some slices of some parts. `frame` has a row for each, with its `LABELS` and `IS_CHOSEN`."""

    frame: DataFrame

    @classmethod
    def named(
        cls, spark: SparkSession, folder: StoreFolder, name: str, schema: str = WITH_COUNTS
    ) -> StoredSlices:
        """All slices of one part."""
        rows = folder.read(spark, schema, name).withColumn(_READING, F.lit(0))
        return cls(cls._slices_of(rows, schema).withColumn(IS_CHOSEN, F.lit(True)))

    @classmethod
    def of_units(
        cls,
        spark: SparkSession,
        folder: StoreFolder,
        chosen: Sequence[Unit],
        units: Sequence[Unit],
        schema: str = WITH_COUNTS,
    ) -> StoredSlices | None:
        """The slices of the `chosen` among all `units`; None if they have none."""
        wanted, held = _ids_by_part(chosen), _ids_by_part(units)
        if not wanted:
            return None
        whole = [part for part in wanted if wanted[part] == held[part]]
        frames, is_chosen = [], F.lit(True)
        if whole:
            frames.append(cls._read(spark, folder, whole, schema).withColumn(_READING, F.lit(0)))
        for number, part in enumerate(sorted(wanted.keys() - whole), start=1):
            frames.append(
                cls._read(spark, folder, [part], schema).withColumn(_READING, F.lit(number))
            )
            others = held[part] - wanted[part]
            if len(others) < len(wanted[part]):
                is_wanted = ~is_among("unit", others)
            else:
                is_wanted = is_among("unit", wanted[part])
            is_chosen = F.when(F.col(_READING) == number, is_wanted).otherwise(is_chosen)
        rows = union(frames)
        return cls(cls._slices_of(rows, schema).withColumn(IS_CHOSEN, is_chosen))

    def where(self, condition: Column) -> StoredSlices:
        is_chosen = F.coalesce(F.col(IS_CHOSEN) & condition, F.lit(False))
        return type(self)(self.frame.withColumn(IS_CHOSEN, is_chosen))

    def slices(self) -> DataFrame:
        """The chosen rows of `frame`."""
        return self.frame.where(IS_CHOSEN)

    def map(
        self,
        work: Callable[[SliceCounts], Iterable[pa.RecordBatch]],
        labels: Mapping[str, Column],
        schema: T.StructType | str,
    ) -> DataFrame:
        """The rows that `work` makes of the counts. It finds `PERCENTILE` among their labels."""
        decode = self._decode
        return self._for_tasks(labels).mapInArrow(
            lambda batches: (rows for counts in decode(batches) for rows in work(counts)), schema
        )

    def map_to_blocks(
        self,
        step: Callable[[SliceCounts], Iterable[Message]],
        labels: Mapping[str, Column],
        names: Sequence[str],
    ) -> DataFrame:
        decode = self._decode

        def work(batches: Batches) -> Batches:
            return as_batches((each for counts in decode(batches) for each in step(counts)), names)

        return self._for_tasks(labels).mapInArrow(work, block_schema(names))

    def rewritten(self) -> DataFrame:
        """The rows of a part that holds the chosen slices, and any fingerprints that were read."""
        kept = (*LABELS.names, FINGERPRINTS)
        labels = {name: F.col(name) for name in self.frame.columns if name in kept}
        return self.map(SliceCounts.as_rows, labels, PART_SCHEMA)

    def _for_tasks(self, labels: Mapping[str, Column]) -> DataFrame:
        labels = {**labels, PERCENTILE: labels.get(PERCENTILE, F.col(PERCENTILE))}
        frame, stored = self._stored()
        named = (value.alias(name) for name, value in labels.items())
        return frame.select(F.struct(*stored).alias(STORED), *named)

    def _stored(self) -> tuple[DataFrame, Sequence[str]]:
        """The rows and columns that `_decode` needs."""
        return self.frame, ["counts", IS_CHOSEN, "rows", *TOTAL_NAMES]

    @staticmethod
    def _read(
        spark: SparkSession, folder: StoreFolder, names: Sequence[str], schema: str
    ) -> DataFrame:
        return folder.read(spark, schema, *names)

    @staticmethod
    def _slices_of(rows: DataFrame, schema: str) -> DataFrame:
        """A row per slice, so that Spark can label it. The first brings the counts of all."""
        if schema not in (WITH_COUNTS, PART_SCHEMA):
            return rows.selectExpr(_READING, "inline(slices)")
        zipped = "inline(arrays_zip(slices, array(counts))) as (slice, counts)"
        each = ready_to_explode(rows).selectExpr(_READING, zipped)
        return each.select(_READING, "slice.*", "counts")

    @staticmethod
    def _decode(batches: Batches) -> Iterator[SliceCounts]:
        stored = filter(None, map(_chosen_counts, _by_stored_row(gathered(batches))))
        return map(
            SliceCounts.joined, in_bulk(stored, lambda each: len(each.words) + len(each.rows))
        )


def in_bulk(items: Iterable[Item], rows_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Neighbours that together have about `ROWS_AT_ONCE` rows, or one that has more."""
    held: list[Item] = []
    rows = 0
    for item in items:
        if held and rows + rows_of(item) > ROWS_AT_ONCE:
            yield held
            held, rows = [], 0
        held.append(item)
        rows += rows_of(item)
    if held:
        yield held


def _chosen_counts(slices: list[pa.RecordBatch]) -> SliceCounts | None:
    """Of the slices of one stored row."""
    is_chosen, rows, *totals = (_field(slices, n) for n in (IS_CHOSEN, "rows", *TOTAL_NAMES))
    if not is_chosen.any():
        return None
    words = decoded(slices[0][STORED].field("counts")[0].as_buffer())
    if rows.sum() != len(words):
        raise RuntimeError("the slices of a part did not arrive with their counts")
    names = slices[0].schema.names[1:]
    # Copied, or they would keep all counts of their batch in memory.
    labels = [pa.concat_arrays([each[name] for each in slices]) for name in names]
    by_name = dict(zip(TOTAL_NAMES, totals, strict=True))
    return SliceCounts(pa.record_batch(labels, names), by_name, rows, words).only(is_chosen)


def _by_stored_row(batches: Batches) -> Iterator[list[pa.RecordBatch]]:
    """Each slice that brings counts, with those that follow it."""
    held: list[pa.RecordBatch] = []
    for batch in batches:
        has_counts = batch.column(STORED).field("counts").is_valid()
        start = 0
        for first in np.flatnonzero(has_counts.to_numpy(zero_copy_only=False)).tolist():
            if first > start:
                held.append(batch[start:first])
            if held:
                yield held
            held, start = [], first
        if start < len(batch):
            held.append(batch[start:])
    if held:
        yield held


def _field(batches: Iterable[pa.RecordBatch], name: str) -> np.ndarray:
    fields = (batch.column(STORED).field(name) for batch in batches)
    return np.concatenate([each.to_numpy(zero_copy_only=False) for each in fields])


def _ids_by_part(units: Iterable[Unit]) -> dict[str, set[int]]:
    ids = defaultdict(set)
    for unit in units:
        if unit.part:
            ids[unit.part].add(unit.unit)
    return dict(ids)
