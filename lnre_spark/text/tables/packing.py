"""Ids in two bytes and most values in a bit, as shuffling costs more than packing.

The largest small number says that the next of the large ones is meant.
"""

import numpy as np

from lnre_spark.text.compiled import kernel
from lnre_spark.text.intrinsics import PADDING, bytes_between, lowest_bit

_LARGE_ID, _LARGE_VALUE = 0xFFFF, 0xFF
_ONE = np.uint64(1)
_SAMPLE = 256


@kernel
def pack_ids(ids: np.ndarray, words: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The words in use, and each id's place among them: small, and large."""
    seen = np.zeros(words + PADDING, np.uint8)
    for word in ids:
        seen[np.uint32(word)] = 1
    places, used, count = np.empty(words, np.int32), np.empty(min(words, len(ids)), np.int32), 0
    for block in range(0, words, 64):
        mask = bytes_between(seen, block, 1, 1)
        while mask:
            word = used[np.uint64(count)] = block + lowest_bit(mask)
            mask &= mask - _ONE
            places[np.uint64(word)] = count
            count += 1
    small, large, larges = np.empty(len(ids), np.uint16), np.empty(len(ids) + 1, np.int32), 0
    for position in range(len(ids)):
        place = large[np.uint64(larges)] = places[np.uint32(ids[position])]
        small[position] = min(place, _LARGE_ID)
        larges += place >= _LARGE_ID
    return used[:count], small, large[:larges]


@kernel
def unpack_ids(small: np.ndarray, large: np.ndarray, names: np.ndarray, ids: np.ndarray) -> None:
    larges = 0
    for position in range(len(ids)):
        place = np.uint32(small[position])
        if place == _LARGE_ID:
            place = np.uint32(large[larges])
            larges += 1
        ids[position] = names[place]


@kernel
def pack_values(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A bit for each value that is not the usual one, then those values: small, and large.

    The usual value, 0 or 1, is the first of the large ones.
    """
    votes = 0
    for position in range(0, len(values), len(values) // _SAMPLE + 1):
        votes += int(values[position] == 1) - int(values[position] == 0)
    marks = np.empty((len(values) + 63) // 64, np.uint64)
    small, large = np.empty(len(values), np.uint8), np.empty(len(values) + 1, values.dtype)
    large[0] = votes > 0
    usual, smalls, larges = large[0], 0, 1
    for block in range(len(marks)):
        run, mask = values[64 * block : 64 * block + 64], np.uint64(0)
        for bit in range(len(run)):
            mask |= np.uint64(run[bit] != usual) << np.uint64(bit)
        marks[block] = mask
        while mask:
            value = run[np.uint64(lowest_bit(mask))]
            mask &= mask - _ONE
            if 0 <= value < _LARGE_VALUE and value == int(value):
                small[np.uint64(smalls)] = value
            else:
                small[np.uint64(smalls)], large[larges] = _LARGE_VALUE, value
                larges += 1
            smalls += 1
    return marks, small[:smalls], large[:larges]


@kernel
def unpack_values(
    marks: np.ndarray, small: np.ndarray, large: np.ndarray, values: np.ndarray
) -> None:
    values[:] = large[0]
    smalls, larges = 0, 1
    for block in range(len(marks)):
        mask = marks[block]
        while mask:
            position = np.uint64(64 * block + lowest_bit(mask))
            mask &= mask - _ONE
            values[position] = small[np.uint64(smalls)]
            if small[np.uint64(smalls)] == _LARGE_VALUE:
                values[position] = large[larges]
                larges += 1
            smalls += 1
