"""N-grams as lines of text."""

import numpy as np

from lnre_spark.text.compiled import inlined, kernel
from lnre_spark.text.intrinsics import PADDING, set_eight_bytes
from lnre_spark.text.lexicon import copy_word

NO_NUMBER = np.iinfo(np.int64).min
_NUMBER_BYTES = 24
_TEN, _THOUSAND, _MILLION = map(np.uint64, (10, 10**3, 10**6))
_THREE_DIGITS = np.array([f"{number:03}" for number in range(1000)], "S8").view("<u8")
_TAB, _NEWLINE, _SPACE, _MINUS, _POINT, _ZERO = b"\t\n -.0"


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
def _write_number(text: np.ndarray, end: int, number: int, millionths: bool) -> int:
    text[np.uint64(end)] = _MINUS
    size = np.uint64(abs(number))
    end = _write_whole(text, end + (number < 0), size // _MILLION if millionths else size)
    if millionths:
        high, low = _THREE_DIGITS[size % _MILLION // _THOUSAND], _THREE_DIGITS[size % _THOUSAND]
        set_eight_bytes(text, end, np.uint64(_POINT) | high << np.uint64(8) | low << np.uint64(32))
        end += 7
    return end


@kernel
def write_lines(
    starts: np.ndarray,
    data: np.ndarray,
    ids: np.ndarray,
    before: np.ndarray,
    after: np.ndarray,
    millionths: bool,
) -> np.ndarray:
    """For each row: a number, the words and another number, with tabs between those present."""
    size = 2 * _NUMBER_BYTES * len(ids) + PADDING
    for word in ids.ravel():
        size += starts[np.uint32(word + 1)] - starts[np.uint32(word)] + 1
    text = np.empty(size, np.uint8)
    end = 0
    for row in range(len(ids)):
        if before[row] != NO_NUMBER:
            end = _write_number(text, end, before[row], millionths)
            text[np.uint64(end)] = _TAB
            end += 1
        for column in range(ids.shape[1]):
            start = starts[np.uint32(ids[row, column])]
            length = starts[np.uint32(ids[row, column] + 1)] - start
            copy_word(data, start, length, text, end)
            end += length
            text[np.uint64(end)] = _SPACE
            end += 1
        if after[row] != NO_NUMBER:
            text[end - 1] = _TAB
            end = _write_number(text, end, after[row], millionths) + 1
        text[end - 1] = _NEWLINE
    return text[:end]
