"""Cells: the sets of documents that are counted together. Every word list is made of cells."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pyspark.sql import Column
from pyspark.sql import functions as F

from lnre_spark.corpus.documents import BUCKETS
from lnre_spark.vocabulary.timeline import Timeline

MAX_SOURCES = 500
_MONTHS = 13  # 0 for none


@dataclass(frozen=True, eq=False)
class Grid:
    """What tells training cells apart: period, source, month of the year and random group.

    Sources that are not listed share the number `len(sources)`. Only periods from
    `grouped_from` on are dealt into `groups`. Test and target text are two further periods,
    with a group for each bucket.
    """

    timeline: Timeline
    sources: Sequence[str] = ()
    months: bool = False
    groups: int = 1
    grouped_from: int = 0

    @property
    def test_period(self) -> int:
        return len(self.timeline)

    @property
    def target_period(self) -> int:
        return len(self.timeline) + 1

    def training_code(self) -> Column:
        """A document's cell, as an expression that `Corpus.partial_counts` takes."""
        period = _last_not_above(self.timeline.first, self.timeline.clock.column())
        source = F.lit(len(self.sources))
        if self.sources:
            # Before Spark 4, `F.array_position` takes no column to look for.
            names = _literal(list(self.sources), "string")
            place = F.call_function("array_position", names, F.col("source"))
            source = F.when(place > 0, place - 1).otherwise(source)
        group = F.col("document_bucket") % self.groups
        return self._code(period, source, F.when(period >= self.grouped_from, group).otherwise(0))

    def held_out_code(self, period: int) -> Column:
        return self._code(F.lit(period), F.lit(len(self.sources)), F.col("document_bucket"))

    def _code(self, period: Column, source: Column, group: Column) -> Column:
        month = F.coalesce(F.month("date"), F.lit(0)) if self.months else F.lit(0)
        code = period.cast("long") * (len(self.sources) + 1) + source
        return (code * _MONTHS + month) * BUCKETS + group

    def first_code(self, period: int) -> int:
        """Codes ascend with the period."""
        return period * (len(self.sources) + 1) * _MONTHS * BUCKETS

    def decode(self, codes: np.ndarray) -> pd.DataFrame:
        shape = self.target_period + 1, len(self.sources) + 1, _MONTHS, BUCKETS
        names = "period", "source", "month", "group"
        return pd.DataFrame(dict(zip(names, np.unravel_index(codes, shape), strict=True)))


def _literal(values: list, kind: str) -> Column:
    # One string, which Spark parses once; a list would take a call to the JVM per value.
    return F.from_json(F.lit(json.dumps(values)), f"array<{kind}>")


def _last_not_above(ascending: np.ndarray, value: Column) -> Column:
    """A binary search, as a store asks it of every stored count."""
    bounds = _literal(ascending.tolist(), "int")
    steps = [1 << bit for bit in reversed(range(len(ascending).bit_length()))]
    return F.aggregate(
        _literal(steps, "int"),
        F.lit(0),
        lambda at, step: F.when(F.get(bounds, at + step) <= value, at + step).otherwise(at),
    )
