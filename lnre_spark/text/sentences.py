"""Where sentences end. A cut never falls inside a word."""

import numpy as np

from lnre_spark.text.characters import CLOSER, EXCLAMATION, LETTER, LOWER, SPACE, STOP, WORD
from lnre_spark.text.chunks import ONE, bytes_equal, first_bits
from lnre_spark.text.compiled import inlined, lean_kernel
from lnre_spark.text.intrinsics import bytes_between, lowest_bit
from lnre_spark.text.utf8 import previous_character, read_character

_NEWLINE, _FULL_STOP = 0x0A, 0x2E


@lean_kernel
def find_sentences(
    data: np.ndarray,
    offsets: np.ndarray,
    characters: np.ndarray,
    by_line: bool,
    cuts: np.ndarray,
    first_cuts: np.ndarray,
) -> int:
    """Fill `cuts` with `offsets` and the ends of sentences, and return their number.

    `first_cuts` gets the index in `cuts` of each of the `offsets`.
    """
    count = 0
    for text in range(len(offsets) - 1):
        start, end = offsets[text], offsets[text + 1]
        first_cuts[text], cuts[count] = count, start
        count += 1
        for block in range(start, end, 64):
            candidates = bytes_equal(data, block, _NEWLINE)
            if not by_line:
                candidates |= _punctuation(data, block)
            candidates &= first_bits(end - block)
            while candidates:
                position = block + lowest_bit(candidates)
                candidates &= candidates - ONE
                if by_line or _ends_sentence(data, position, start, end, characters):
                    cuts[count] = position
                    count += 1
    first_cuts[-1], cuts[count] = count, offsets[-1]
    return count + 1


@inlined
def _punctuation(data: np.ndarray, block: int) -> np.uint64:
    """The bytes that can begin a mark that ends a sentence."""
    return (
        bytes_equal(data, block, _FULL_STOP)
        | bytes_equal(data, block, 0x21)  # !
        | bytes_equal(data, block, 0x3F)  # ?
        | bytes_equal(data, block, 0xD8)  # Arabic
        | bytes_between(data, block, 0xE0, 0xE3)  # dandas, the ellipsis, the ideographic stop
        | bytes_equal(data, block, 0xEF)  # full-width marks
    )


@inlined
def _ends_sentence(
    data: np.ndarray, position: int, start: int, end: int, characters: np.ndarray
) -> bool:
    code, after = read_character(data, position)
    ends = characters[code] & STOP != 0
    if code == _NEWLINE:
        while after < end and not ends:
            code, after = read_character(data, after)
            ends = code == _NEWLINE
            if not characters[code] & SPACE:
                break
    elif code == _FULL_STOP or characters[code] & EXCLAMATION:
        closed = _skip(data, after, end, characters, CLOSER)
        resumed = _skip(data, closed, end, characters, SPACE)
        ends = resumed > closed
        if ends and code == _FULL_STOP:
            goes_on = resumed < end and characters[read_character(data, resumed)[0]] & LOWER != 0
            ends = not (goes_on or _follows_initial(data, position, start, characters))
    return ends


@inlined
def _skip(data: np.ndarray, position: int, end: int, characters: np.ndarray, flag: int) -> int:
    while position < end:
        code, after = read_character(data, position)
        if not characters[code] & flag:
            break
        position = after
    return position


@inlined
def _follows_initial(data: np.ndarray, position: int, start: int, characters: np.ndarray) -> bool:
    initial = False
    if position > start:
        letter = previous_character(data, position)
        initial = characters[read_character(data, letter)[0]] & LETTER != 0
        if initial and letter > start:
            before = read_character(data, previous_character(data, letter))[0]
            initial = characters[before] & WORD == 0
    return initial
