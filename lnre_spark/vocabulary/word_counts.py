"""The words of one partition, with their counts in every slice."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from lnre_spark.text.tables.grams import Grams
from lnre_spark.text.tables.markers import RESERVED

_NO_LINE = r"^$|^[ \x{feff}]| $|[\t\n\r\x00]"  # ready tokens can be anything


class Scores(NamedTuple):
    """The numbers of some words, in any order, and a value above zero for each."""

    words: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, every_word: np.ndarray) -> Scores:
        words = np.flatnonzero(every_word > 0)
        return cls(words, every_word[words])

    def where(self, chosen: np.ndarray) -> Scores:
        return Scores(self.words[chosen], self.values[chosen])

    def best(self, count: int) -> Scores:
        """Unordered. Of equal values, the words that come first."""
        if len(self.words) <= count:
            return self
        edge = np.partition(self.values, -count)[-count]
        above, tied = np.flatnonzero(self.values > edge), np.flatnonzero(self.values == edge)
        tied = tied[np.argsort(self.words[tied], kind="stable")]
        return self.where(np.concatenate([above, tied])[:count])


@dataclass(frozen=True, eq=False)
class WordCounts:
    """`tf` and `df` have a row per slice, and a column per word. Words are in code point order.

    Attributes
    ----------
    arrays
        Those of `arranged`.
    codes
        Of all slices, ascending.
    """

    partition: int
    arrays: Grams
    codes: np.ndarray
    _by_period: dict[tuple[bytes, int], list[sparse.csr_matrix]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.listable)

    @property
    def listable(self) -> np.ndarray:
        """False for the markers of language models, and for words that no line can hold."""
        return self.arrays["listable"]

    @cached_property
    def words(self) -> pa.Array:
        buffers = pa.py_buffer(self.arrays["offsets"]), pa.py_buffer(self.arrays["spellings"])
        return pa.LargeStringArray.from_buffers(len(self), *buffers)

    @cached_property
    def tf(self) -> sparse.csr_matrix:
        return self._matrix("tf")

    @cached_property
    def df(self) -> sparse.csr_matrix:
        return self._matrix("df")

    def by_period(self, periods: np.ndarray, count: int) -> list[sparse.csr_matrix]:
        """tf and df with a row per word and a column per period. Folds share them."""
        if (key := (periods.tobytes(), count)) not in self._by_period:
            sums = (in_parts(each, periods, count) for each in (self.tf, self.df))
            self._by_period[key] = [each.T.tocsr() for each in sums]
        return self._by_period[key]

    def listed(self, scores: Scores) -> Scores:
        return scores.where(self.listable[scores.words])

    def table(self, words: np.ndarray, **values: np.ndarray) -> Grams:
        """A row for each of the words with these numbers."""
        return Grams(self._dictionary, words.astype(np.int32)[:, None], values)

    @cached_property
    def _dictionary(self) -> pa.Array:
        return Grams.of_words(self.words).words

    def _matrix(self, name: str) -> sparse.csr_matrix:
        lengths = np.zeros(len(self.codes) + 1, np.int32)
        lengths[1 + np.searchsorted(self.codes, self.arrays["codes"])] = self.arrays["lengths"]
        words, values = self.arrays["word"].astype(np.int32), self.arrays[name].astype(float)
        starts = lengths.cumsum(dtype=np.int32)
        return sparse.csr_matrix((values, words, starts), (len(self.codes), len(self)))


def arranged(counts: Grams) -> Grams:
    """From rows of a word and a slice's code: the arrays of a sparse matrix, and its labels.

    They are read many times, and so are kept ready for use. Their lengths differ, so such a block
    is never merged with another.
    """
    distinct, word_of_row = counts.with_values().summed(last=1)
    spellings = counts.words.take(distinct.ids[:, 0])
    alphabet = pc.sort_indices(spellings).to_numpy()
    words = spellings.take(alphabet)

    distinct, slice_of_row = counts.with_values().summed(first=1)
    codes = distinct.names(escaped=False).cast(pa.int64()).to_numpy()
    ascending = np.argsort(codes)

    rows = Grams.of_numbers(
        word=_narrow(places(alphabet))[word_of_row],
        tf=_narrow(counts["tf"]),
        df=_narrow(counts["df"]),
    )
    rows, starts = rows.sorted_by(places(ascending)[slice_of_row], len(codes))
    _, offsets, data = words.buffers()
    is_marker = pc.is_in(words, pa.array(RESERVED, words.type))
    unlistable = pc.or_(is_marker, pc.match_substring_regex(words, _NO_LINE))
    return Grams.of_numbers(
        **rows.values,
        codes=codes[ascending],
        lengths=np.diff(starts),
        offsets=np.frombuffer(offsets, np.int64, len(words) + 1),
        spellings=np.frombuffer(data, np.uint8),
        listable=~unlistable.to_numpy(zero_copy_only=False),
    )


def in_parts(counts: sparse.csr_matrix, parts: np.ndarray, count: int) -> sparse.csr_matrix:
    """The rows added up into `count` parts. A row whose part is -1 is left out."""
    rows = np.flatnonzero(parts >= 0)
    values = np.ones(len(rows))
    return sparse.csr_matrix((values, (parts[rows], rows)), (count, len(parts))) @ counts


def by_word(counts: sparse.csr_matrix, weights: np.ndarray) -> np.ndarray:
    """The rows added up, with a weight, or a yes or no, for each."""
    return counts.T @ weights.astype(float)


def places(order: np.ndarray) -> np.ndarray:
    """Where each row stands in `order`: its `argsort`, without sorting."""
    found = np.empty(len(order), np.int32)
    found[order] = np.arange(len(order), dtype=np.int32)
    return found


def _narrow(counts: np.ndarray) -> np.ndarray:
    return counts.astype(np.min_scalar_type(max(counts.max(), 1 << 8)))
