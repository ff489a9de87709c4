"""N-grams as lines of text."""

from collections.abc import Iterator

import numpy as np

from lnre_spark.text.compiled import inlined, lean_kernel
from lnre_spark.text.intrinsics import PADDING, eight_bytes, set_eight_bytes
from lnre_spark.text.lexicon import copy_word
from lnre_spark.text.strings import spelling
from lnre_spark.text.tables.grams import Grams

_PIECE_BYTES, _NUMBER_BYTES = 1 << 19, 24

# A short word's slot has its bytes, a space and, last, the number of those. One read gives it all.
_SLOT = 16
_LAST_BYTE = np.uint64(56)

_TEN, _THOUSAND, _MILLION = map(np.uint64, (10, 10**3, 10**6))
_THREE_DIGITS = np.array([f"{number:03}" for number in range(1000)], "S8").view("<u8")
_TAB, _NEWLINE, _SPACE, _MINUS, _POINT, _ZERO = b"\t\n -.0"


def as_lines(
    table: Grams, before: np.ndarray | None, after: np.ndarray | None
) -> Iterator[np.ndarray]:
    """In pieces: each row's number `before`, its words and its number `after`, between tabs.

    Where there are numbers before, all numbers are millionths.
    """
    starts, data = spelling(table.words)
    slots = np.empty(_SLOT * len(table.words), np.uint8)
    _fill_slots(starts, data, slots)
    numbers = [np.array([] if each is None else each, np.int64) for each in (before, after)]
    longest_line = table.order * (int(np.diff(starts).max()) + 1) + 2 * _NUMBER_BYTES
    row = 0
    while row < len(table):
        text = np.empty(_PIECE_BYTES + longest_line + PADDING, np.uint8)
        row, end = _write_lines(starts, data, slots, table.ids, *numbers, row, text)
        yield text[:end]


@lean_kernel
def _fill_slots(starts: np.ndarray, data: np.ndarray, slots: np.ndarray) -> None:
    for word in range(len(starts) - 1):
        slot, length = _SLOT * word, starts[word + 1] - starts[word]
        if length < _SLOT - 1:
            copy_word(data, starts[word], length, slots, slot)
            slots[slot + length] = _SPACE
            slots[slot + _SLOT - 1] = length + 1
        else:
            slots[slot + _SLOT - 1] = 0


@inlined
def _write_whole(text: np.ndarray, end: int, number: np.uint64) -> int:
    length, rest = 1, number
    while rest >= _TEN:
        length, rest = length + 1, rest // _TEN
    for position in range(end + length - 1, end - 1, -1):
        text[np.uint64(position)] = np.uint64(_ZERO) + number % _TEN
        number //= _TEN
    return end + length


@inlined
def _write_millionths(text: np.ndarray, end: int, number: int) -> int:
    text[np.uint64(end)] = _MINUS
    end += number < 0
    size = np.uint64(abs(number))
    whole, fraction = size // _MILLION, size % _MILLION
    if whole < _TEN:
        text[np.uint64(end)] = np.uint64(_ZERO) + whole
        end += 1
    else:
        end = _write_whole(text, end, whole)
    high, low = _THREE_DIGITS[fraction // _THOUSAND], _THREE_DIGITS[fraction % _THOUSAND]
    set_eight_bytes(text, end, np.uint64(_POINT) | high << np.uint64(8) | low << np.uint64(32))
    return end + 7


@lean_kernel
def _write_lines(
    starts: np.ndarray,
    data: np.ndarray,
    slots: np.ndarray,
    ids: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    first: int,
    text: np.ndarray,
) -> tuple[int, int]:
    """A piece, from the `first` row on: the row that is next, and the end of the text."""
    row, end = np.uint64(first), 0
    while row < len(ids) and end < _PIECE_BYTES:
        if len(before):
            end = _write_millionths(text, end, before[row])
            text[np.uint64(end)] = _TAB
            end += 1
        for column in range(ids.shape[1]):
            word = np.int64(np.uint32(ids[row, column]))
            second_half = eight_bytes(slots, _SLOT * word + 8)
            set_eight_bytes(text, end, eight_bytes(slots, _SLOT * word))
            set_eight_bytes(text, end + 8, second_half)
            length = np.int64(second_half >> _LAST_BYTE)
            if length == 0:
                length = starts[word + 1] - starts[word] + 1
                copy_word(data, starts[word], length - 1, text, end)
                text[end + length - 1] = _SPACE
            end += int(length)
        if len(after):
            text[np.uint64(end - 1)] = _TAB
            if len(before):
                end = _write_millionths(text, end, after[row]) + 1
            else:
                end = _write_whole(text, end, np.uint64(after[row])) + 1
        text[np.uint64(end - 1)] = _NEWLINE
        row += np.uint64(1)
    return np.int64(row), end  # type: ignore[return-value]
