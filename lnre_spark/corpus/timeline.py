"""A text in order of age, cut into periods."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pyspark.sql import Column
from pyspark.sql import functions as F

from lnre_spark.corpus.documents import PERCENTILES
from lnre_spark.corpus.sizes import NO_DAY, day_column, to_date

HELD_OUT_PERCENT = 5

_STRAY_SHARE, _FEWEST_DATES = 0.02, 10
_STRAY_GAPS, _SHORTEST_STRAY_GAP = 10, 31


@dataclass(frozen=True, eq=False)
class Clock:
    """The tokens and documents at each time, which is a day.

    Text with fewer than two dates is put in the order of its percentiles instead, so that "the
    newest text" is a random draw of documents. The `strays` are the documents outside the
    `usual_range` of dates, which are taken to be from its first or last day.
    """

    dated: bool
    times: np.ndarray
    tokens: np.ndarray
    documents: np.ndarray
    timeless_tokens: int
    strays: int = 0

    @classmethod
    def of(cls, sizes: pd.DataFrame, by_date: bool = True) -> Clock:
        """From some rows of a table of `Sizes`."""
        is_dated = sizes["day"] != NO_DAY
        dated = by_date and sizes.loc[is_dated, "day"].nunique() > 1
        timeless = strays = 0
        if dated:
            timeless, sizes = int(sizes.loc[~is_dated, "tokens"].sum()), sizes[is_dated]
            documents = sizes.groupby("day")["documents"].sum()
            times = sizes["day"].clip(
                *usual_range(documents.index.to_numpy(), documents.to_numpy())
            )
            strays = int(sizes.loc[times != sizes["day"], "documents"].sum())
        else:
            times = PERCENTILES - 1 - sizes["percentile"]
        sums = sizes[["tokens", "documents"]].groupby(times).sum()
        amounts = sums["tokens"].to_numpy(), sums["documents"].to_numpy()
        return cls(dated, sums.index.to_numpy(np.int64), *amounts, timeless, strays)

    def column(self) -> Column:
        if not self.dated:
            return PERCENTILES - 1 - F.col("document_percentile")
        first, last = F.lit(int(self.times[0])), F.lit(int(self.times[-1]))
        day = F.least(F.greatest(day_column(), first), last)
        return F.when(F.col("date").isNull(), NO_DAY).otherwise(day)

    def notes(self) -> list[str]:
        if not self.strays:
            return []
        return [
            f"Documents dated far from all others: {self.strays:,}. They are taken to be from the "
            f"nearer end of {to_date(self.times[0])} to {to_date(self.times[-1])}."
        ]

    def start_of_newest(self, share: float, before: float = np.inf) -> int:
        """The latest time from which on, up to `before`, there is that share of the tokens."""
        from_here = self.tokens[self.times < before][::-1].cumsum()
        steps = np.searchsorted(from_here, share * from_here[-1])
        return int(self.times[len(from_here) - 1 - steps])

    def start_of_held_out(self, before: float = np.inf) -> int | None:
        """When the newest 5% starts: of the tokens, or without dates of the documents.

        None if no time would be left before it.
        """
        amounts = self.tokens if self.dated else self.documents
        from_here = amounts[self.times < before][::-1].cumsum()
        steps = np.searchsorted(100 * from_here, HELD_OUT_PERCENT * from_here[-1])
        place = len(from_here) - 1 - steps
        return int(self.times[place]) if place else None

    def cut(self, starts: Iterable[int]) -> Timeline:
        firsts = np.union1d(self.times[:1], np.fromiter(starts, np.int64))
        periods = np.searchsorted(firsts, self.times, "right")
        tokens = np.bincount(periods, self.tokens)
        mean = np.bincount(periods, self.tokens * self.times.astype(float)) / np.maximum(tokens, 1)
        last = self.times[np.r_[np.flatnonzero(np.diff(periods)), -1]]
        tokens[0], mean[0] = self.timeless_tokens, NO_DAY
        return Timeline(self, np.r_[NO_DAY, firsts], mean, np.r_[NO_DAY, last], tokens)


@dataclass(frozen=True, eq=False)
class Timeline:
    """Each period's `first`, `mean` and `last` time, and its `tokens`, oldest period first.

    Period 0 holds the undated documents of a dated corpus. An origin is a number of periods:
    those that a ranking may see.
    """

    clock: Clock
    first: np.ndarray
    mean: np.ndarray
    last: np.ndarray
    tokens: np.ndarray

    def __len__(self) -> int:
        return len(self.tokens)

    @property
    def dated(self) -> bool:
        return self.clock.dated

    def ages(self, origin: int) -> np.ndarray:
        """For each period before `origin`, the share of their tokens that follows its middle."""
        tokens = self.tokens[:origin]
        return 1 - (tokens.cumsum() - tokens / 2) / tokens.sum()


def usual_range(days: np.ndarray, documents: np.ndarray) -> tuple[int, int]:
    """The first and last of the ascending `days`, but for a few documents beyond a long gap.

    Ages are measured from the last day, and half-lives are tried as shares of the range, so one
    mistyped year would upset both. A gap at the end is long at ten times any in the bulk of the
    documents. Old text is often sparse, so a gap at the start must outlast all that follows.
    """
    first, last = 0, len(days) - 1
    if len(days) >= _FEWEST_DATES:
        few, so_far = max(1, _STRAY_SHARE * documents.sum()), documents.cumsum()
        bulk_first = int(np.searchsorted(so_far, few, "right"))
        bulk_last = int(np.searchsorted(so_far, so_far[-1] - few))
        gaps = np.diff(days)
        long = max(_STRAY_GAPS * gaps[bulk_first:bulk_last].max(initial=0), _SHORTEST_STRAY_GAP)
        if bulk_first < bulk_last:
            last = next((at for at in range(bulk_last, last) if gaps[at] > long), last)
            for at in range(1, bulk_first + 1):
                if gaps[at - 1] > max(long, days[last] - days[at]):
                    first = at
    return int(days[first]), int(days[last])
