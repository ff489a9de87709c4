"""Random samples from a model's population."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from lnre_spark.stats.frequency.arrays import Array

_LAST_RANK = 2.0**62
_BAND_GROWTH = 1.01


class Population:
    """A model's types in Zipf's order: type k has the mass between ranks k - 1 and k.

    Types whose ranks differ by less than 1% form a band and share its mass evenly, so the
    table stays small however many types there are.
    """

    def __init__(self, types: float, mass_beyond_rank: Callable[[Array], Array]) -> None:
        last = min(np.ceil(types), _LAST_RANK)
        steps = np.arange(np.log(last) / np.log(_BAND_GROWTH))
        ranks = np.unique(np.append([0, last], np.floor(_BAND_GROWTH**steps)))
        below = mass_beyond_rank(ranks[1:-1])
        mass = np.maximum(-np.diff(np.concatenate([[1], below, [0]])), 0)
        self._mass = mass / mass.sum()
        self._first: Array = ranks[:-1].astype(np.int64)
        self._size: Array = np.diff(ranks.astype(np.int64))

    def tokens(self, n: int, rng: np.random.Generator) -> Array:
        """The ranks of `n` random tokens."""
        return rng.permutation(self._ranks(rng.multinomial(n, self._mass), rng))

    def frequencies(self, n: int, rng: np.random.Generator) -> Array:
        """The frequencies of the types among `n` random tokens, without making the tokens."""
        # Frequent types are drawn type by type, rare ones token by token.
        frequent = n * self._mass > self._size
        head = np.repeat((self._mass / self._size)[frequent], self._size[frequent])
        chances = np.append(head, np.where(frequent, 0, self._mass))
        counts = rng.multinomial(n, chances[::-1] / chances.sum())[::-1]  # the rest goes to the top
        _, rare = np.unique(self._ranks(counts[len(head) :], rng), return_counts=True)
        return np.append(counts[: len(head)], rare)

    def _ranks(self, tokens_per_band: Array, rng: np.random.Generator) -> Array:
        band = np.repeat(np.arange(len(self._mass)), tokens_per_band)
        return 1 + self._first[band] + rng.integers(self._size[band])
