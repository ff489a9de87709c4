"""Cells: the sets of documents that are counted together. Every word list is made of cells."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lnre_spark.corpus.documents import BUCKETS
from lnre_spark.corpus.sizes import NO_DAY
from lnre_spark.corpus.timeline import Timeline

TRAINING = -1  # in place of a held-out period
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

    def codes(self, rows: pa.RecordBatch) -> np.ndarray:
        """Each row's cell, from its `time`, `day`, `bucket`, `source` and `held_out` period."""
        day, bucket, held_out = (rows[name].to_numpy() for name in ("day", "bucket", "held_out"))
        period = np.searchsorted(self.timeline.first, rows["time"].to_numpy(), "right") - 1
        source = pc.index_in(rows["source"], pa.array(self.sources, rows["source"].type))
        month = np.zeros_like(day)
        if self.months:
            since_1970 = day.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
            month = np.where(day == NO_DAY, 0, since_1970 % 12 + 1)
        group = np.where(period >= self.grouped_from, bucket % self.groups, 0)
        others = len(self.sources)
        training = period, source.fill_null(others).to_numpy(), month, group
        fields = zip(training, (held_out, others, month, bucket), strict=True)
        is_training = held_out == TRAINING
        return np.ravel_multi_index([np.where(is_training, *each) for each in fields], self._shape)

    def first_code(self, period: int) -> int:
        """Codes ascend with the period."""
        return period * math.prod(self._shape[1:])

    def decode(self, codes: np.ndarray) -> pd.DataFrame:
        names = "period", "source", "month", "group"
        return pd.DataFrame(dict(zip(names, np.unravel_index(codes, self._shape), strict=True)))

    @property
    def _shape(self) -> tuple[int, ...]:
        return self.target_period + 1, len(self.sources) + 1, _MONTHS, BUCKETS
