"""Ranked word lists, defined by how to score a partition's words."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import sparse

from lnre_spark.vocabulary.word_counts import Scores, WordCounts, arrays_of, in_parts

_SCORES_AT_ONCE, _LEAST_ROOM = 4 << 20, 1 << 16


class Lists(Protocol):
    """A list holds the listable words that have a score: best first, ties in code point order."""

    def __len__(self) -> int: ...

    def best(self, counts: WordCounts, depth: int) -> Iterator[Scores]:
        """The `depth` best of a partition's words, for each list in turn."""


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

    def best(self, counts: WordCounts, depth: int) -> Iterator[Scores]:
        tf = in_parts(counts.tf, np.arange(len(counts)), self.parts, self.weights.shape[1])
        room = min(max(2 * depth, _LEAST_ROOM), len(counts) + 1)
        at_once = max(_SCORES_AT_ONCE // room, 1)
        for first in range(0, len(self), at_once):
            yield from _best(
                tf, counts.listable, self.weights[first : first + at_once], depth, room
            )

    def only(self, number: int) -> FrequencyLists:
        return FrequencyLists(self.parts, self.weights[[number]])

    def tokens(self, slice_tokens: np.ndarray) -> np.ndarray:
        """The amount of text behind each list."""
        used = self.parts >= 0
        sizes = np.bincount(self.parts[used], slice_tokens[used], self.weights.shape[1])
        return (self.weights @ sizes).astype(np.int64)


def whole_list(lists: Lists, counts: WordCounts) -> Scores:
    """All of a partition's words in the first list."""
    return next(lists.best(counts, len(counts)))


def _best(
    tf: sparse.csr_matrix, listable: np.ndarray, weights: np.ndarray, depth: int, room: int
) -> list[Scores]:
    """When a list has filled its `room` it is cut back, and later words must beat its last one."""
    from lnre_spark.vocabulary.kernels import offer_words

    given = arrays_of(tf), listable, arrays_of(sparse.csr_matrix(weights.T, dtype=float))
    floors, lengths = np.zeros(len(weights)), np.zeros(len(weights), np.int64)
    words, scores = np.empty((len(weights), room), np.int64), np.empty((len(weights), room))
    next_word = 0
    while next_word < len(listable):
        next_word = offer_words(*given, next_word, floors, lengths, words, scores)
        for number in np.flatnonzero(lengths > depth):
            end = lengths[number]
            kept = Scores(words[number, :end], scores[number, :end]).best(depth)
            words[number, :depth], scores[number, :depth] = kept
            lengths[number], floors[number] = depth, kept.values.min()
    return [Scores(words[n, :end], scores[n, :end]) for n, end in enumerate(lengths)]
