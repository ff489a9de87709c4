"""What a word's past says about its future: level, trend, burstiness, spread and form."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from lnre_spark.vocabulary.table import History
from lnre_spark.vocabulary.word_counts import WordCounts, arrays_of, by_word

# Ages and half-lives are shares of the tokens, so they suit a month of news and a century of books.
_HALF_LIVES = np.array([0.004, 0.012, 0.04, 0.12, 0.36, np.inf])
_MIDDLE_HALF_LIFE = 0.12
_ERAS = 12
_PRIOR_COUNT, _PRIOR_AGE = 0.2, 0.01


@dataclass(frozen=True, eq=False)
class Features:
    """The numbers that describe a word in a `History`.

    First come the logs of its amounts: tf and df at each half-life; sums of the roots of its tf,
    which no burst dominates, over sources, periods and recent periods; its eras; and its recent
    and all its sources. Then those of its length and of the ages of its first and last use; and
    last, whether it has a hyphen, an apostrophe and a digit.
    """

    periods: np.ndarray  # of each slice before the origin; or -1
    sources: np.ndarray  # likewise
    ages: np.ndarray  # of each period before the origin
    dated: bool

    @classmethod
    def of(cls, history: History) -> Features:
        ages, dated = history.timeline.ages(history.origin), history.timeline.dated
        return cls(history.periods, history.sources, ages, dated)

    def level(self, counts: WordCounts) -> np.ndarray:
        """A first guess at the order of the words; 0 for those not yet seen."""
        return by_word(counts.df, np.where(self.periods >= 0, self._recency()[self.periods], 0))

    def rows(self, counts: WordCounts, words: np.ndarray) -> np.ndarray:
        """A row for each of the words with these numbers. All have been seen."""
        from lnre_spark.vocabulary.kernels import sum_up_pasts

        weights = self._period_weights(_HALF_LIVES if self.dated else _HALF_LIVES[-1:])
        eras = np.minimum((_ERAS * self.ages).astype(int), _ERAS - 1)
        given = self.periods, self.sources, weights, self._recency(), eras
        amounts, spans = sum_up_pasts(arrays_of(counts.tf), counts.df.data, words, *given)
        forms = counts.forms(words)
        logs = [np.log(each + _PRIOR_COUNT) for each in (amounts, forms[:, :1])]
        if self.dated:
            logs.append(np.log(self.ages + _PRIOR_AGE)[spans])
        return np.concatenate([*logs, forms[:, 1:]], axis=1, dtype=np.float32)

    def representatives(
        self, counts: WordCounts, words: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Some of the seen `words`, and for each word which of those has the same row.

        In web text most words occur once, and so differ only in their period and form.
        """
        tf, forms = counts.tf, counts.forms(words)
        first = tf.indptr[words]
        is_hapax = (tf.indptr[words + 1] == first + 1) & (tf.data[first] == 1)
        form = forms @ np.array([8, 4, 2, 1])
        kinds = np.where(
            is_hapax, form * len(self.ages) + self.periods[tf.indices[first]], -1 - words
        )
        numbered = pa.array(kinds).dictionary_encode()
        places, chosen = numbered.indices.to_numpy(), np.empty(len(numbered.dictionary), np.int64)
        chosen[places] = words
        return chosen, places

    def _period_weights(self, half_lives: np.ndarray) -> np.ndarray:
        """By period and half-life."""
        return 2.0 ** -np.outer(self.ages - self.ages[-1], 1 / half_lives)

    def _recency(self) -> np.ndarray:
        half_life = _MIDDLE_HALF_LIFE if self.dated else np.inf
        return self._period_weights(np.array([half_life])).ravel()
