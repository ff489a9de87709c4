"""Ids in as few bits as they need and most values in one, as shuffling costs more than packing.

Each kernel writes or reads one column of `packed`, and returns where that ends: at a multiple of 8.
"""

import numpy as np

from lnre_spark.text.compiled import inlined, kernel, lean_kernel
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
_NOT_PACKED = -1


def room_for(arrays: list[np.ndarray]) -> np.ndarray:
    """Bytes enough for the worst case. They cost no memory until they are written."""
    return np.empty(sum(each.nbytes + 2 * len(each) + 64 for each in arrays), np.uint8)


@inlined
def _id_bits(words: int) -> np.uint64:
    """At most 28, as no task holds more words: two ids and seven bits fit in eight bytes."""
    bits = 1
    while 1 << bits < words:
        bits += 1
    return np.uint64(bits)


@inlined
def _aligned(size: int) -> int:
    return size + -size % 8


@inlined
def _end_of_ids(count: int, bits: np.uint64) -> int:
    return _aligned((count + 1) * np.int64(bits) // 8) + 8  # the last is read as eight bytes


@kernel
def pack_ids(ids: np.ndarray, words: int, packed: np.ndarray) -> tuple[np.ndarray, int]:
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
    size = _end_of_ids(len(ids), bits)
    packed[max(size - 16, 0) : size] = 0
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
    return used[:count], size


@lean_kernel
def unpack_ids(packed: np.ndarray, names: np.ndarray, ids: np.ndarray) -> int:
    """`names` has the id that each of the words in use gets."""
    bits = _id_bits(len(names))
    mask = (_ONE << bits) - _ONE
    for position in range(len(ids)):
        bit = position * np.int64(bits)
        ids[position] = names[eight_bytes(packed, bit >> 3) >> np.uint64(bit & 7) & mask]
    return _end_of_ids(len(ids), bits)


@kernel
def pack_values(values: np.ndarray, packed: np.ndarray, start: int) -> int:
    """Two sizes; a bit for each value that is not the usual one; then those: small, and large.

    The usual value, 0 or 1, is the first of the large ones. If most are large, none is packed.
    """
    sample, votes, large_votes = values[:: len(values) // _SAMPLE + 1], 0, 0
    for value in sample:
        votes += int(value == 1) - int(value == 0)
        large_votes += not _is_small(value)
    sizes, start = packed[start : start + 16].view(np.int64), start + 16
    if 2 * large_votes > len(sample):
        sizes[0], sizes[1] = _NOT_PACKED, len(values)
        return _put(values, packed, start)

    marks = packed[start : start + (len(values) + 63) // 64 * 8].view(np.uint64)
    small, large = packed[start + marks.nbytes :], np.empty(len(values) + 1, values.dtype)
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
            if _is_small(value):
                small[np.uint64(smalls)] = value
            else:
                small[np.uint64(smalls)], large[larges] = _LARGE_VALUE, value
                larges += 1
            smalls += 1
    sizes[0], sizes[1] = smalls, larges
    small[smalls : _aligned(smalls)] = 0
    return _put(large[:larges], packed, start + marks.nbytes + _aligned(smalls))


@lean_kernel
def unpack_values(packed: np.ndarray, typed: np.ndarray, start: int, values: np.ndarray) -> int:
    """`typed` is `packed`, seen as values of the type that they had."""
    smalls, larges = np.int64(eight_bytes(packed, start)), np.int64(eight_bytes(packed, start + 8))
    marks = start + 16
    if smalls == _NOT_PACKED:
        for position in range(len(values)):
            values[position] = typed[np.uint64(marks // typed.itemsize + position)]
        return marks + _aligned(larges * typed.itemsize)

    small = marks + (len(values) + 63) // 64 * 8
    large = (small + _aligned(smalls)) // typed.itemsize
    end = _aligned((large + larges) * typed.itemsize)
    usual = typed[large]
    for position in range(len(values)):
        values[position] = usual
    for block in range(0, len(values), 64):
        mask = eight_bytes(packed, marks + block // 8)
        while mask:
            place = np.uint64(block + lowest_bit(mask))
            mask &= mask - _ONE
            values[place] = packed[np.uint64(small)]
            if packed[np.uint64(small)] == _LARGE_VALUE:
                large += 1
                values[place] = typed[large]
            small += 1
    return end


@inlined
def _is_small(value: float) -> bool:
    return 0 <= value < _LARGE_VALUE and value == int(value)


@inlined
def _put(values: np.ndarray, packed: np.ndarray, start: int) -> int:
    end = start + values.nbytes
    target = packed[start:end].view(values.dtype)
    for position in range(len(values)):
        target[position] = values[position]
    packed[end : _aligned(end)] = 0
    return _aligned(end)
