"""A table that gives each distinct byte string an id, in order of first sight."""

import numpy as np
import pyarrow as pa

from lnre_spark.text.compiled import inlined, kernel
from lnre_spark.text.intrinsics import PADDING, eight_bytes, either, prefetch, set_eight_bytes

# What kernels receive: hash slots, where each word starts, the words' bytes, and their number.
Table = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]

AHEAD = 18  # words, whose memory is asked for while this one is handled
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_ID_BITS, _NO_BITS = np.uint64(0xFFFFFFFF), np.uint64(0)


class Lexicon:
    def __init__(self, expected: int = 0) -> None:
        capacity = max(1 << (expected - 1).bit_length(), 1 << 16)
        self._slots = np.zeros(2 * capacity, np.uint64)
        self._starts = np.zeros(capacity + 1, np.int64)
        self._bytes = np.empty(16 * capacity + PADDING, np.uint8)
        self._size = np.zeros(1, np.int64)

    def __len__(self) -> int:
        return int(self._size[0])

    @property
    def table(self) -> Table:
        return self._slots, self._starts, self._bytes, self._size

    @property
    def nbytes(self) -> int:
        """Memory in use."""
        return self._slots.nbytes + 8 * len(self) + int(self._starts[len(self)])

    def words(self) -> pa.LargeStringArray:
        """The words by id, without a copy."""
        starts = self._starts[: len(self) + 1]
        padded = self._bytes[: starts[-1] + PADDING]
        return pa.LargeStringArray.from_buffers(len(self), *map(pa.py_buffer, (starts, padded)))

    def make_room(self, words: int, size: int) -> None:
        """Grow until `has_room(table, words, size)`."""
        if len(self) + words >= len(self._starts):
            capacity = 1 << (len(self) + words).bit_length()
            self._starts = _grown(self._starts[: len(self) + 1], capacity + 1)
            slots = np.zeros(2 * capacity, np.uint64)
            _move_slots(self._slots, slots)
            self._slots = slots
        self._bytes = at_least(self._bytes, int(self._starts[len(self)]) + size + PADDING)


def at_least(rows: np.ndarray, length: int) -> np.ndarray:
    return rows if len(rows) >= length else _grown(rows, 2 * length)


def _grown(array: np.ndarray, length: int) -> np.ndarray:
    """`array` followed by zeros, which cost no memory until they are written."""
    larger = np.zeros((length, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


@inlined
def has_room(table: Table, words: int, size: int) -> bool:
    _, starts, store, count = table
    return count[0] + words < len(starts) and starts[count[0]] + size + PADDING <= len(store)


@inlined
def draft(table: Table) -> tuple[np.ndarray, int]:
    """The buffer and position at which to spell a word before calling `intern_draft`."""
    _, starts, store, count = table
    return store, starts[count[0]]


@inlined
def tag_of(data: np.ndarray, start: int, size: int, bits: np.uint64 = _NO_BITS) -> np.uint64:
    """A 32-bit hash of a word with `bits` set in each eight bytes, the same in every task."""
    mixed = np.uint64(size)
    for offset in range(0, size, 8):
        mixed = (mixed ^ _only(eight_bytes(data, start + offset) | bits, size - offset)) * _MIXER
        mixed ^= mixed >> _HALF
    return mixed * _MIXER >> _HALF


@inlined
def copy_word(
    source: np.ndarray,
    start: int,
    size: int,
    target: np.ndarray,
    position: int,
    bits: np.uint64 = _NO_BITS,
) -> None:
    """Sets `bits` in each eight bytes, and overwrites up to 15 bytes after the word."""
    for offset in range(0, size, 16):
        for half in (offset, offset + 8):
            set_eight_bytes(target, position + half, eight_bytes(source, start + half) | bits)


@inlined
def expect(table: Table, tags: np.ndarray, index: int) -> None:
    """Start loading what interning the words after `index` will read. `tags` has AHEAD to spare."""
    slots, starts, store, _ = table
    last = np.uint64(len(slots) - 1)
    prefetch(slots, tags[np.uint64(index + AHEAD)] & last)
    prefetch(starts, _likely_word(slots, tags[np.uint64(index + 2 * AHEAD // 3)], last))
    prefetch(store, starts[_likely_word(slots, tags[np.uint64(index + AHEAD // 3)], last)])


@inlined
def _likely_word(slots: np.ndarray, tag: np.uint32, last: np.uint64) -> np.uint64:
    entry = slots[tag & last]
    return either(
        (entry >> _HALF == tag) & (entry != 0), (entry & _ID_BITS) - np.uint64(1), _NO_BITS
    )


@inlined
def intern_draft(table: Table, end: int) -> int:
    """The id of the word spelt up to `end`, which is kept if it is new."""
    store, start = draft(table)
    return intern_tagged(table, end, tag_of(store, start, end - start))


@inlined
def intern_tagged(table: Table, end: int, tag: np.uint64) -> int:
    slots, starts, store, count = table
    start = starts[count[0]]
    size = end - start
    slot = np.int64(tag) & len(slots) - 1
    word = -1
    while word < 0:
        if slots[slot] == 0:
            word = count[0]
            count[0] += 1
            starts[word + 1] = end
            slots[slot] = tag << _HALF | np.uint64(word + 1)
        elif slots[slot] >> _HALF == tag:
            other = np.int64(slots[slot] & _ID_BITS) - 1
            same = starts[other + 1] - starts[other] == size
            offset = 0
            while same and offset < size:
                ours = eight_bytes(store, start + offset)
                same = _only(ours ^ eight_bytes(store, starts[other] + offset), size - offset) == 0
                offset += 8
            if same:
                word = other  # type: ignore[assignment]
        slot = slot + 1 & len(slots) - 1
    return word


@inlined
def _only(block: np.uint64, size: int) -> np.uint64:
    """Eight bytes without those that follow the word."""
    return block << np.uint64(64 - 8 * min(size, 8))


@kernel
def _move_slots(old: np.ndarray, new: np.ndarray) -> None:
    count = 0
    for entry in old:  # gathered first, as a jump over each free slot could not be guessed
        old[np.uint64(count)] = entry
        count += entry != 0
    for entry in old[:count]:
        slot = np.int64(entry >> _HALF) & len(new) - 1
        while new[slot]:
            slot = slot + 1 & len(new) - 1
        new[slot] = entry
