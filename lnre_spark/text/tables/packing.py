"""Ids in as few bits as they need and most values in one, as shuffling costs more than packing."""

import numpy as np

from lnre_spark.text.compiled import inlined, kernel
from lnre_spark.text.intrinsics import (
    PADDING,
    bytes_between,
    eight_bytes,
    lowest_bit,
    set_eight_bytes,
)

_LARGE_VALUE = 0xFF  # among the small values, it says that the next of the large ones is meant
_ONE, _TWO, _EIGHT, _WHOLE_BYTES = np.uint64(1), np.uint64(2), np.uint64(8), ~np.uint64(7)
_SAMPLE = 256


@inlined
def _id_bits(words: int) -> np.uint64:
    """At most 28, as no task holds more words: two ids and seven bits fit in eight bytes."""
    bits = 1
    while 1 << bits < words:
        bits += 1
    return np.uint64(bits)


@kernel
def pack_ids(ids: np.ndarray, words: int) -> tuple[np.ndarray, np.ndarray]:
    """The words in use, and each id's place among them, one after another in a run of bits."""
    seen = np.zeros(words + PADDING, np.uint8)
    for word in ids:
        seen[np.uint32(word)] = 1
    places, used, count = np.empty(words, np.uint32), np.empty(min(words, len(ids)), np.int32), 0
    for block in range(0, words, 64):
        mask = bytes_between(seen, block, 1, 1)
        while mask:
            word = used[np.uint64(count)] = block + lowest_bit(mask)
            mask &= mask - _ONE
            places[np.uint64(word)] = count
            count += 1

    bits, last = _id_bits(count), np.uint64(len(ids) - 1)
    packed = np.empty(len(ids) * np.int64(bits) // 8 + 16, np.uint8)
    unwritten, filled, end = np.uint64(0), np.uint64(0), np.uint64(0)
    for position in range(np.uint64(0), np.uint64(len(ids)), _TWO):  # each step waits for the last
        first = np.uint64(places[np.uint32(ids[position])])
        second = np.uint64(places[np.uint32(ids[min(position + _ONE, last)])])
        unwritten |= (first | second << bits) << filled
        set_eight_bytes(packed, end, unwritten)
        filled += _TWO * bits
        written = filled & _WHOLE_BYTES
        unwritten, filled, end = unwritten >> written, filled - written, end + written // _EIGHT
    set_eight_bytes(packed, end, unwritten)
    return used[:count], packed[: end + _EIGHT]


@kernel
def unpack_ids(packed: np.ndarray, names: np.ndarray, ids: np.ndarray) -> None:
    """`names` has the id that each of the words in use gets."""
    bits = _id_bits(len(names))
    mask = (_ONE << bits) - _ONE
    for position in range(len(ids)):
        bit = position * np.int64(bits)
        ids[position] = names[eight_bytes(packed, bit >> 3) >> np.uint64(bit & 7) & mask]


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
