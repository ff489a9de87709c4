"""A text in order of age, cut into periods."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pyspark.sql import Column
from pyspark.sql import functions as F

from lnre_spark.corpus.documents import BUCKETS
from lnre_spark.corpus.sizes import NO_DAY, day_column

HELD_OUT_PERCENT = 5


@dataclass(frozen=True, eq=False)
class Clock:
    """The tokens and documents at each time, which is a day.

    Text with fewer than two dates is put in the order of its buckets instead, so that "the
    newest text" is a random draw of documents.
    """

    dated: bool
    times: np.ndarray
    tokens: np.ndarray
    documents: np.ndarray
    timeless_tokens: int

    @classmethod
    def of(cls, sizes: pd.DataFrame, by_date: bool = True) -> Clock:
        """From some rows of `sizes_of`."""
        sizes = sizes[sizes["tokens"] > 0]
        dated = by_date and sizes.loc[sizes["day"] != NO_DAY, "day"].nunique() > 1
        times = sizes["day"] if dated else BUCKETS - 1 - sizes["bucket"]
        sums = sizes[["tokens", "documents"]].groupby(times).sum()
        timeless = int(sums["tokens"].get(NO_DAY, 0))
        sums = sums[sums.index != NO_DAY]
        amounts = sums["tokens"].to_numpy(), sums["documents"].to_numpy()
        return cls(dated, sums.index.to_numpy(np.int64), *amounts, timeless)

    def column(self) -> Column:
        return day_column() if self.dated else BUCKETS - 1 - F.col("document_bucket")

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
