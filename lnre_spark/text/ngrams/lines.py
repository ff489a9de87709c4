"""N-grams as lines of text."""

import numpy as np

from lnre_spark.text.compiled import inlined, kernel
from lnre_spark.text.lexicon import copy_word

NO_NUMBER = np.iinfo(np.int64).min
_NUMBER_BYTES = 24
_TEN = np.uint64(10)
_TAB, _NEWLINE, _SPACE, _MINUS, _POINT, _ZERO = b"\t\n -.0"


@inlined
def _write_number(text: np.ndarray, end: int, number: int, decimals: int) -> int:
    if number < 0:
        text[end] = _MINUS
        end += 1
    digits = np.uint64(abs(number))
    length, rest = decimals + 1, digits // np.uint64(10**6) if decimals == 6 else digits
    while rest >= _TEN:
        length, rest = length + 1, rest // _TEN
    position = end = end + length + (decimals > 0)
    for place in range(length):
        if place == decimals > 0:
            position -= 1
            text[np.uint64(position)] = _POINT
        position -= 1
        text[np.uint64(position)] = np.uint64(_ZERO) + digits % _TEN
        digits //= _TEN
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
    size = 2 * _NUMBER_BYTES * len(ids)
    for word in ids.ravel():
        size += starts[word + 1] - starts[word] + 1
    text = np.empty(size, np.uint8)
    end, decimals = 0, 6 if millionths else 0
    for row in range(len(ids)):
        if before[row] != NO_NUMBER:
            end = _write_number(text, end, before[row], decimals)
            text[end] = _TAB
            end += 1
        for column in range(ids.shape[1]):
            word = ids[row, column]
            copy_word(data, starts[word], starts[word + 1] - starts[word], text, end)
            end += starts[word + 1] - starts[word]
            text[end] = _SPACE
            end += 1
        if after[row] != NO_NUMBER:
            text[end - 1] = _TAB
            end = _write_number(text, end, after[row], decimals) + 1
        text[end - 1] = _NEWLINE
    return text[:end]
