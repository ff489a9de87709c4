"""What a word's past says about its future: level, trend, burstiness, spread and form."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from lnre_spark.vocabulary.table import History
from lnre_spark.vocabulary.word_counts import WordCounts

# Ages and half-lives are shares of the tokens, so they suit a month of news and a century of books.
_HALF_LIVES = np.array([0.004, 0.012, 0.04, 0.12, 0.36, np.inf])
_MIDDLE_HALF_LIFE = 0.12
_ERAS = 12
_PRIOR_COUNT, _PRIOR_AGE = 0.2, 0.01
_MARKS = ("-", "'", r"\d")
_WORDS_AT_ONCE = 1 << 16


@dataclass(frozen=True, eq=False)
class Features:
    """The numbers that describe a word in a `History`."""

    periods: np.ndarray  # of each slice, those from the origin on included; or -1
    sources: np.ndarray  # of each slice before the origin; or -1
    ages: np.ndarray  # of each period before the origin
    dated: bool

    @classmethod
    def of(cls, history: History) -> Features:
        ages, dated = history.timeline.ages(history.origin), history.timeline.dated
        return cls(history.all_periods, history.sources, ages, dated)

    def level(self, counts: WordCounts) -> np.ndarray:
        """A first guess at the order of the words; 0 for those not yet seen."""
        return self._by_period(counts)[1] @ self._middle_weights()

    def rows(self, counts: WordCounts, words: np.ndarray) -> Iterator[np.ndarray]:
        """A row for each of the words with these numbers, some at a time. All have been seen."""
        weights = self._period_weights(_HALF_LIVES if self.dated else _HALF_LIVES[-1:])
        eras = np.eye(_ERAS)[np.minimum((_ERAS * self.ages).astype(int), _ERAS - 1)]
        (tf, df), sources = self._by_period(counts), self._sources(counts)
        for start in range(0, len(words), _WORDS_AT_ONCE):
            some = words[start : start + _WORDS_AT_ONCE]
            spellings, own_df = counts.words.take(some), df[some]
            amounts = [
                tf[some] @ weights,
                own_df @ weights,
                np.count_nonzero(own_df @ eras, axis=1),
                sources[some],
                pc.utf8_length(spellings).to_numpy(),
            ]
            logs = np.log(np.column_stack(amounts) + _PRIOR_COUNT)
            lifetime = self._lifetime(own_df) if self.dated else []
            marks = [pc.match_substring_regex(spellings, mark).to_numpy(False) for mark in _MARKS]
            yield np.column_stack([logs, *lifetime, *marks]).astype(np.float32)

    def _by_period(self, counts: WordCounts) -> list[sparse.csr_matrix]:
        """tf and df, with a row per word and a column per period before the origin."""
        count = max(self.periods.max() + 1, len(self.ages))
        return [each[:, : len(self.ages)] for each in counts.by_period(self.periods, count)]

    def _period_weights(self, half_lives: np.ndarray) -> np.ndarray:
        """By period and half-life."""
        return 2.0 ** -np.outer(self.ages - self.ages[-1], 1 / half_lives)

    def _middle_weights(self) -> np.ndarray:
        half_life = _MIDDLE_HALF_LIFE if self.dated else np.inf
        return self._period_weights(np.array([half_life]))[:, 0]

    def _sources(self, counts: WordCounts) -> np.ndarray:
        """The number of sources that use each word: with old uses counting for less, and not."""
        from lnre_spark.vocabulary.spread import spread_over_sources  # the driver needs no kernel

        known = np.flatnonzero(self.sources >= 0)
        weights = np.zeros(len(self.periods))
        weights[known] = self._middle_weights()[self.periods[known]]
        in_order, df = known[np.argsort(self.sources[known], kind="stable")], counts.df
        spread = spread_over_sources(
            df.indptr, df.indices, df.data, in_order, self.sources, weights, len(counts)
        )
        return spread if self.dated else spread[:, 1]

    def _lifetime(self, df: sparse.csr_matrix) -> list[np.ndarray]:
        """The ages of the first and the last use, from a row per word and a column per period."""
        first, last = df.indices[df.indptr[:-1]], df.indices[df.indptr[1:] - 1]
        return [np.log(self.ages[period] + _PRIOR_AGE) for period in (first, last)]
