"""Orders of words and scores. numpy's unstable sort of numbers is by far the fastest there is."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_FIRST_BYTES = np.array([(1 << 64) - (1 << 64 - 8 * count) for count in range(9)], np.uint64)


def alphabetical(words: pa.Array) -> np.ndarray:
    """The `argsort` by code point: by the first eight bytes, and where those tie by all."""
    from lnre_spark.text.strings import padded_bytes  # the driver needs no numba

    data, offsets = padded_bytes(words)
    from_each_byte = np.ndarray(len(data) - 7, ">u8", data, strides=(1,))
    keys = from_each_byte[offsets[:-1]] & _FIRST_BYTES[np.minimum(np.diff(offsets), 8)]
    order = np.argsort(keys)
    is_repeat = np.diff(keys[order]) == 0
    is_tied = np.zeros(len(order), bool)
    is_tied[1:] |= is_repeat
    is_tied[:-1] |= is_repeat
    tied = np.sort(order[is_tied])
    order[is_tied] = tied[pc.sort_indices(words.take(tied)).to_numpy()]
    return order


def best_first(scores: np.ndarray) -> np.ndarray:
    """The descending `argsort`, with ties in the order that they had."""
    order = np.argsort(-scores)
    ordered, ranks = scores[order], np.zeros(len(scores), np.int64)
    np.cumsum(ordered[1:] != ordered[:-1], out=ranks[1:])
    return np.sort(ranks << 32 | order) & 0xFFFFFFFF


def places(order: np.ndarray) -> np.ndarray:
    """Where each row stands in `order`: its `argsort`, without sorting."""
    found = np.empty(len(order), np.int32)
    found[order] = np.arange(len(order), dtype=np.int32)
    return found
