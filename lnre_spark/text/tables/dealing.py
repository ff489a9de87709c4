"""The hash that gives an n-gram its partition, and its run within that, from its spelling.

Partitions are ranges of that hash. So the rows of one of 10 partitions, dealt again into 30, fall
into three neighbours.
"""

import numpy as np

from lnre_spark.text.compiled import inlined, kernel
from lnre_spark.text.tables.rows import MIXERS

_HALF = np.uint64(32)


@inlined
def mixed_in(state: np.uint64, word_hash: np.uint32, place: int) -> np.uint64:
    """Add the word at this place of a key."""
    return state + np.uint64(word_hash) * MIXERS[place]


@inlined
def run_of(state: np.uint64, partitions: int, runs: int) -> np.uint64:
    """Counted over all partitions. Each has `runs`, a power of two."""
    mixed, each = state >> _HALF, np.uint64(runs)
    return (mixed * np.uint64(partitions) >> _HALF) * each + (mixed & each - np.uint64(1))


@kernel
def runs_of(
    hashes: np.ndarray, ids: np.ndarray, first: int, last: int, partitions: int, runs: int
) -> np.ndarray:
    """Each row's run, by the words in the columns `first:last`."""
    found = np.empty(len(ids), np.int32)
    for row in range(len(ids)):
        state = np.uint64(0)
        for place in range(last - first):
            state = mixed_in(state, hashes[np.uint32(ids[row, np.uint64(first + place)])], place)
        found[row] = run_of(state, partitions, runs)
    return found
