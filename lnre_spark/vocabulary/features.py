"""What a word's past says about its future: level, trend, burstiness, spread and form."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
from scipy import sparse

from lnre_spark.vocabulary.table import History
from lnre_spark.vocabulary.word_counts import WordCounts, by_word, in_parts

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

    periods: np.ndarray  # of each slice, or -1
    sources: np.ndarray
    ages: np.ndarray  # of each period
    dated: bool

    @classmethod
    def of(cls, history: History) -> Features:
        timeline = history.timeline
        return cls(history.periods, history.sources, timeline.ages(history.origin), timeline.dated)

    def level(self, counts: WordCounts) -> np.ndarray:
        """A first guess at the order of the words; 0 for those not yet seen."""
        return by_word(counts.df, self._slice_weights(_MIDDLE_HALF_LIFE if self.dated else np.inf))

    def rows(self, counts: WordCounts, words: np.ndarray) -> Iterator[np.ndarray]:
        """A row for each of the words with these numbers, some at a time. All have been seen."""
        weights = self._period_weights(_HALF_LIVES if self.dated else _HALF_LIVES[-1:])
        eras = np.minimum((_ERAS * self.ages).astype(int), _ERAS - 1)
        tf, df = (in_parts(each, self.periods, len(self.ages)) for each in (counts.tf, counts.df))
        spreads = [np.bincount(in_parts(df, eras, _ERAS).indices, minlength=len(counts))]
        if self.dated:
            spreads.append(self._sources(counts, _MIDDLE_HALF_LIFE))
        spreads.append(self._sources(counts, np.inf))
        tf, df = tf.T.tocsr(), df.T.tocsr()

        for start in range(0, len(words), _WORDS_AT_ONCE):
            some = words[start : start + _WORDS_AT_ONCE]
            spellings, own_df = counts.words.take(some), df[some]
            amounts = [tf[some] @ weights, own_df @ weights, *(each[some] for each in spreads)]
            amounts.append(pc.utf8_length(spellings).to_numpy())
            logs = np.log(np.column_stack(amounts) + _PRIOR_COUNT)
            lifetime = self._lifetime(own_df) if self.dated else []
            marks = [pc.match_substring_regex(spellings, mark).to_numpy(False) for mark in _MARKS]
            yield np.column_stack([logs, *lifetime, *marks]).astype(np.float32)

    def _period_weights(self, half_lives: np.ndarray) -> np.ndarray:
        """By period and half-life."""
        return 2.0 ** -np.outer(self.ages - self.ages[-1], 1 / half_lives)

    def _slice_weights(self, half_life: float) -> np.ndarray:
        weights = self._period_weights(np.array([half_life]))[:, 0]
        return np.where(self.periods >= 0, weights[self.periods], 0)

    def _sources(self, counts: WordCounts, half_life: float) -> np.ndarray:
        """The number of sources that use each word; old uses count for less than one."""
        weights = self._slice_weights(half_life)
        uses = in_parts(counts.df, self.sources, max(self.sources.max(), 0) + 1, weights)
        return np.bincount(uses.indices, -np.expm1(-uses.data), len(counts))

    def _lifetime(self, df: sparse.csr_matrix) -> list[np.ndarray]:
        """The ages of the first and the last use, from a row per word and a column per period."""
        first, last = df.indices[df.indptr[:-1]], df.indices[df.indptr[1:] - 1]
        return [np.log(self.ages[period] + _PRIOR_AGE) for period in (first, last)]
