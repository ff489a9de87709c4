"""Reading parts: the counts by unit, date, source and document percentile."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from lnre_spark.engine.blocks import Batches, as_batches, block_schema
from lnre_spark.engine.partitions import Message
from lnre_spark.store.folder import StoreFolder
from lnre_spark.store.slice_counts import (
    FINGERPRINTS,
    LABELS,
    PART_SCHEMA,
    PERCENTILE,
    TOTAL_NAMES,
    SliceCounts,
    decoded,
)
from lnre_spark.store.units import Unit, among

STORED = "lnre_stored"  # in a task: the first column, a struct of all that is no label
IS_CHOSEN = "is_chosen"


@dataclass(frozen=True, eq=False)
class StoredSlices:
    """Some slices of some parts. `frame` has a row for each, with its `LABELS` and `IS_CHOSEN`."""

    frame: DataFrame

    @classmethod
    def named(cls, spark: SparkSession, folder: StoreFolder, *names: str) -> StoredSlices:
        """All slices of these parts."""
        return cls(cls._read(spark, folder, names).withColumn(IS_CHOSEN, F.lit(True)))

    @classmethod
    def of_units(
        cls, spark: SparkSession, folder: StoreFolder, chosen: Sequence[Unit], units: Sequence[Unit]
    ) -> StoredSlices | None:
        """The slices of the `chosen` among all `units`; None if they have none."""
        wanted, held = _ids_by_part(chosen), _ids_by_part(units)
        whole = [part for part in wanted if wanted[part] == held[part]]
        frames = [cls.named(spark, folder, *whole).frame] if whole else []
        for part in sorted(wanted.keys() - whole):
            frame, others = cls._read(spark, folder, [part]), held[part] - wanted[part]
            if len(others) < len(wanted[part]):
                marked, is_other = among(frame, "unit", others)
                is_chosen = ~is_other
            else:
                marked, is_chosen = among(frame, "unit", wanted[part])
            frames.append(marked.select(*frame.columns, is_chosen.alias(IS_CHOSEN)))
        return cls(functools.reduce(lambda a, b: a.union(b), frames)) if frames else None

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
        """The rows of one part that holds the chosen slices."""
        kept = (*LABELS.names, FINGERPRINTS)  # format 1 lacks the last
        labels = {name: F.col(name) for name in self.frame.columns if name in kept}
        return self.map(lambda counts: [counts.as_row()], labels, PART_SCHEMA)

    def _for_tasks(self, labels: Mapping[str, Column]) -> DataFrame:
        labels = {**labels, PERCENTILE: labels.get(PERCENTILE, F.col(PERCENTILE))}
        frame, stored = self._stored()
        named = (value.alias(name) for name, value in labels.items())
        return frame.select(F.struct(*stored).alias(STORED), *named)

    def _stored(self) -> tuple[DataFrame, Sequence[str]]:
        """The rows and columns that `_decode` needs."""
        return self.frame, ["counts", IS_CHOSEN, "rows", *TOTAL_NAMES]

    @staticmethod
    def _read(spark: SparkSession, folder: StoreFolder, names: Sequence[str]) -> DataFrame:
        """A row per slice, so that Spark can label it. The first brings the counts of all."""
        rows = folder.read(spark, PART_SCHEMA, *names)
        each = rows.selectExpr("inline(arrays_zip(slices, array(counts))) as (slice, counts)")
        return each.select("slice.*", "counts")

    @staticmethod
    def _decode(batches: Batches) -> Iterator[SliceCounts]:
        for rows in _by_stored_row(batches):
            stored = rows[0].column(STORED).field("counts")[0].as_buffer()
            labels = pa.Table.from_batches(rows).drop([STORED]).combine_chunks().to_batches()[0]
            is_chosen, sizes, *totals = (
                _field(rows, name) for name in (IS_CHOSEN, "rows", *TOTAL_NAMES)
            )
            if not is_chosen.any():
                continue
            words = decoded(stored)
            if sizes.sum() != len(words):
                raise RuntimeError("the slices of a part did not arrive with their counts")
            by_name = dict(zip(TOTAL_NAMES, totals, strict=True))
            yield SliceCounts(labels, by_name, sizes, words).only(is_chosen)


class StoredLabels(StoredSlices):
    """The same without their counts, which are nearly all of a part's bytes."""

    @staticmethod
    def _read(spark: SparkSession, folder: StoreFolder, names: Sequence[str]) -> DataFrame:
        return folder.read(spark, PART_SCHEMA, *names).selectExpr("inline(slices)")


def _by_stored_row(batches: Batches) -> Iterator[list[pa.RecordBatch]]:
    """Each slice that brings counts, with those that follow it."""
    held: list[pa.RecordBatch] = []
    for batch in batches:
        has_counts = batch.column(STORED).field("counts").is_valid()
        start = 0
        for first in np.flatnonzero(has_counts.to_numpy(zero_copy_only=False)).tolist():
            if held or first > start:
                yield [*held, batch[start:first]]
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
