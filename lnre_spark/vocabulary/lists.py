"""Ranked word lists, defined by how to score a partition's words."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from lnre_spark.vocabulary.word_counts import Scores, WordCounts, by_word, in_parts


class Lists(Protocol):
    """A list holds the listable words that have a score: best first, ties in code point order."""

    def __len__(self) -> int: ...

    def scores(self, counts: WordCounts) -> Iterator[Scores]:
        """Those of each list in turn."""


@dataclass(frozen=True, eq=False)
class FrequencyLists:
    """Lists by weighted frequency.

    Attributes
    ----------
    parts
        For each slice, the part of the text that it belongs to, or -1.
    weights
        A row per list and a column per part.
    """

    parts: np.ndarray
    weights: np.ndarray

    @classmethod
    def of_slices(cls, chosen: np.ndarray) -> FrequencyLists:
        """One list, by plain frequency in the chosen slices."""
        return cls(np.where(chosen, 0, -1), np.ones((1, 1)))

    @classmethod
    def each(cls, parts: np.ndarray) -> FrequencyLists:
        """A list per part."""
        return cls(parts, np.eye(parts.max() + 1))

    @classmethod
    def accumulating(cls, parts: np.ndarray) -> FrequencyLists:
        """A list from the first part, one from the first two, and so on."""
        return cls(parts, np.tri(parts.max() + 1))

    def __len__(self) -> int:
        return len(self.weights)

    def scores(self, counts: WordCounts) -> Iterator[Scores]:
        tf = in_parts(counts.tf, self.parts, self.weights.shape[1])
        for weights in self.weights:
            used = np.flatnonzero(weights)
            if len(used) == 1:  # a small source's list must not cost as much as all words
                own = slice(*tf.indptr[used[0] : used[0] + 2])
                yield Scores(tf.indices[own], tf.data[own] * weights[used[0]])
            else:
                yield Scores.of(by_word(tf, weights))

    def only(self, number: int) -> FrequencyLists:
        return FrequencyLists(self.parts, self.weights[[number]])

    def tokens(self, slice_tokens: np.ndarray) -> np.ndarray:
        """The amount of text behind each list."""
        used = self.parts >= 0
        sizes = np.bincount(self.parts[used], slice_tokens[used], self.weights.shape[1])
        return (self.weights @ sizes).astype(np.int64)


def first_list(lists: Lists, counts: WordCounts) -> Scores:
    return counts.listed(next(lists.scores(counts)))
