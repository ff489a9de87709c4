"""What a word's past says about its future: level, trend, burstiness, spread and form."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from lnre_spark.vocabulary.shards import Shard, summed
from lnre_spark.vocabulary.table import WordTable

# Ages and half-lives are shares of the tokens, so they suit a month of news and a century of books.
_HALF_LIVES = np.array([0.004, 0.012, 0.04, 0.12, 0.36, np.inf])
_MIDDLE = 3
_ERAS = 12
_PRIOR_COUNT, _PRIOR_AGE = 0.2, 0.01
_MARKS = ("-", "'", r"\d")


@dataclass(frozen=True, eq=False)
class Past:
    """The training text before an origin."""

    periods: np.ndarray  # of each cell; -1 from the origin on
    sources: np.ndarray
    ages: np.ndarray  # of each period
    dated: bool

    @classmethod
    def before(cls, origin: int, table: WordTable) -> Past:
        seen, timeline = table.periods < origin, table.grid.timeline
        periods, sources = (np.where(seen, table.cells[name], -1) for name in ("period", "source"))
        return cls(periods, sources, timeline.ages(origin), timeline.dated)

    @property
    def weights(self) -> np.ndarray:
        """By period and half-life."""
        half_lives = _HALF_LIVES if self.dated else _HALF_LIVES[-1:]
        return 2.0 ** -np.outer(self.ages - self.ages[-1], 1 / half_lives)

    def level(self, shard: Shard) -> np.ndarray:
        """A first guess at the order of the words; 0 for those not yet seen."""
        return shard.df @ self._cell_weights(_MIDDLE if self.dated else -1)

    def features(self, shard: Shard) -> np.ndarray:
        """A row per word."""
        tf, df = (summed(counts, self.periods, len(self.ages)) for counts in (shard.tf, shard.df))
        eras = np.minimum((_ERAS * self.ages).astype(int), _ERAS - 1)
        counts = [
            tf @ self.weights,
            df @ self.weights,
            np.diff(summed(df, eras, _ERAS).indptr),
            *(self._sources(shard, column) for column in (_MIDDLE, -1)[not self.dated :]),
            pc.utf8_length(shard.words).to_numpy(),
        ]
        marks = [pc.match_substring_regex(shard.words, mark).to_numpy(False) for mark in _MARKS]
        lifetime = self._lifetime(df) if self.dated else []
        logs = np.log(np.column_stack(counts) + _PRIOR_COUNT)
        return np.column_stack([logs, *lifetime, *marks]).astype(np.float32)

    def _cell_weights(self, column: int) -> np.ndarray:
        return np.where(self.periods >= 0, self.weights[self.periods, column], 0)

    def _sources(self, shard: Shard, column: int) -> np.ndarray:
        """The number of sources that use the word; old uses count for less than one."""
        uses = summed(shard.df, self.sources, self.sources.max() + 1, self._cell_weights(column))
        uses.data = -np.expm1(-uses.data)
        return uses @ np.ones(uses.shape[1])

    def _lifetime(self, df: sparse.csr_matrix) -> list[np.ndarray]:
        """The ages of a word's first and last use."""
        ages, starts = np.r_[self.ages[df.indices], 0], df.indptr[:-1]
        ages[-1] = ages[max(len(ages) - 2, 0)]  # `reduceat` runs the last row on to the end
        return [np.log(end.reduceat(ages, starts) + _PRIOR_AGE) for end in (np.maximum, np.minimum)]
