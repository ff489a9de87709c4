"""Ranked word lists, defined by how to score a shard's words."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from lnre_spark.vocabulary.shards import Shard, summed


class Lists(Protocol):
    """A list holds the words that score above zero: best first, ties in code point order."""

    def __len__(self) -> int: ...

    def scores(self, shard: Shard) -> Iterator[np.ndarray]:
        """For each list, a score per word."""


@dataclass(frozen=True, eq=False)
class Sums:
    """Lists by weighted frequency.

    Attributes
    ----------
    parts
        For each cell, the part of the text that it belongs to, or -1.
    weights
        A row per list and a column per part.
    """

    parts: np.ndarray
    weights: np.ndarray

    @classmethod
    def of_cells(cls, chosen: np.ndarray) -> Sums:
        """One list, by plain frequency in the chosen cells."""
        return cls(chosen - 1, np.ones((1, 1)))

    @classmethod
    def each(cls, parts: np.ndarray) -> Sums:
        return cls(parts, np.eye(parts.max() + 1))

    @classmethod
    def accumulating(cls, parts: np.ndarray) -> Sums:
        return cls(parts, np.tri(parts.max() + 1))

    def __len__(self) -> int:
        return len(self.weights)

    def scores(self, shard: Shard) -> Iterator[np.ndarray]:
        counts = summed(shard.tf, self.parts, self.weights.shape[1]).tocsc()
        for weights in self.weights:
            used = np.flatnonzero(weights)
            # A source's list must not cost as much as the whole table.
            few = 4 * len(used) < len(weights)
            yield counts[:, used] @ weights[used] if few else counts @ weights

    def only(self, number: int) -> Sums:
        return Sums(self.parts, self.weights[[number]])

    def tokens(self, cell_tokens: np.ndarray) -> np.ndarray:
        """The amount of text behind each list."""
        used = self.parts >= 0
        sizes = np.bincount(self.parts[used], cell_tokens[used], self.weights.shape[1])
        return (self.weights @ sizes).astype(np.int64)


def first_scores(lists: Lists, shard: Shard) -> np.ndarray:
    return next(lists.scores(shard)) * shard.listable
