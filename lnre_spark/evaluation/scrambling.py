"""A sample's tokens in random order.

A token's new place follows from its old one alone, so all shares of the vocabulary agree on it.
"""

import dataclasses

import numpy as np

from lnre_spark.evaluation.runs import ranges
from lnre_spark.evaluation.splits import SampleParts
from lnre_spark.text.compiled import kernel

_ROUNDS = 4


def scrambled(parts: SampleParts, rng: np.random.Generator) -> SampleParts:
    """In documents of the same lengths."""
    pool, documents = parts.pool, np.r_[parts.training, parts.test]
    offsets = np.r_[0, np.cumsum(pool.lengths(documents))]
    held_lengths = np.diff(pool.held_offsets)[documents]
    held = ranges(pool.held_offsets[documents], held_lengths)
    if pool.places is None:
        places = np.arange(len(held))
    else:
        shifts = offsets[:-1] - pool.offsets[documents]
        places = pool.places[held] + np.repeat(shifts, held_lengths)
    keys = rng.integers(1 << 64, size=(_ROUNDS, 2), dtype=np.uint64)
    _move(places, offsets[-1], int(offsets[-1]).bit_length(), keys)

    mixed = dataclasses.replace(
        pool, offsets=offsets, hashes=pool.hashes[documents], days=pool.days[documents]
    )
    if pool.places is None:
        ids = np.empty(len(held), np.int32)
        ids[places] = pool.ids[held]
        mixed = dataclasses.replace(mixed, ids=ids)
    else:
        order = np.argsort(places)
        mixed = dataclasses.replace(mixed, ids=pool.ids[held[order]], places=places[order])
    return SampleParts(mixed, *np.split(np.arange(len(documents)), [len(parts.training)]))


@kernel
def _move(places: np.ndarray, count: int, bits: int, keys: np.ndarray) -> None:
    """By a permutation of the numbers of `bits` bits, repeated until it gives one below `count`."""
    mask, half = np.uint64((1 << bits) - 1), np.uint64((bits + 1) // 2)
    waiting, left = np.arange(len(places)), len(places)
    while left:
        rows, left = left, 0
        for row in waiting[:rows]:
            place = np.uint64(places[row])
            for step in range(_ROUNDS):
                place = (place + keys[step, 0]) * (keys[step, 1] | np.uint64(1)) & mask
                place ^= place >> half
            places[row], waiting[left] = place, row
            left += int(np.int64(place) >= count)  # a jump here could not be predicted
