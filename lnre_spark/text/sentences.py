"""Where sentences end. A cut never falls inside a word."""

import numpy as np

from lnre_spark.text.characters import (
    ALONE,
    APOSTROPHE,
    CASED,
    CLOSER,
    EXCLAMATION,
    INNER,
    INVISIBLE,
    LETTER,
    LOWER,
    MARK,
    PERIOD,
    SPACE,
    STOP,
)
from lnre_spark.text.chunks import ONE, bytes_equal, first_bits
from lnre_spark.text.compiled import inlined, lean_kernel
from lnre_spark.text.intrinsics import bytes_between, lowest_bit
from lnre_spark.text.titles import ends_like_a_title, is_title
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
        | bytes_equal(data, block, 0xD6)  # Armenian
        | bytes_equal(data, block, 0xD8)  # Arabic
        | bytes_between(data, block, 0xDB, 0xE3)  # from Urdu's stop to the ideographic one
        | bytes_equal(data, block, 0xEA)  # from Lisu to Meetei
        | bytes_between(data, block, 0xEF, 0xF0)  # full-width marks, and the second plane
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
            if not characters[code] & (SPACE | INVISIBLE):
                break
    elif characters[code] & (PERIOD | EXCLAMATION):
        closed = _skip(data, after, end, characters, CLOSER | INVISIBLE)
        resumed = _skip(data, closed, end, characters, SPACE | INVISIBLE)
        following = characters[read_character(data, resumed)[0]] if resumed < end else 0
        is_period = characters[code] & PERIOD != 0
        # Chinese and Japanese put no space after a sentence, nor does anyone after a wide stop.
        unspaced = LETTER if is_period and code != _FULL_STOP else ALONE
        ends = resumed > closed or following & unspaced != 0
        if ends and is_period:
            ends = not following & LOWER
            if ends and not _is_ordinary_ending(data, position, start):
                ends = not _abbreviates(data, position, start, characters)
    return ends


@inlined
def _skip(data: np.ndarray, position: int, end: int, characters: np.ndarray, flags: int) -> int:
    while position < end:
        code, after = read_character(data, position)
        if not characters[code] & flags:
            break
        position = after
    return position


@inlined
def _flags_before(data: np.ndarray, position: int, start: int, characters: np.ndarray) -> int:
    flags = 0
    if position > start:
        flags = characters[read_character(data, previous_character(data, position))[0]]
    return flags


@inlined
def _is_ordinary_ending(data: np.ndarray, stop: int, start: int) -> bool:
    """A short cut for most full stops: two of a-z that end no title."""
    ordinary = False
    if stop - start >= 2 and 0x61 <= data[stop - 2] <= 0x7A and 0x61 <= data[stop - 1] <= 0x7A:
        ordinary = not ends_like_a_title(data, stop)
    return ordinary


@lean_kernel
def _abbreviates(data: np.ndarray, stop: int, start: int, characters: np.ndarray) -> bool:
    """Whether an initial or a title stands before the full stop at `stop`."""
    word = stop
    while _flags_before(data, word, start, characters) & (INNER | INVISIBLE):
        word = previous_character(data, word)
    word = _skip(data, word, stop, characters, INVISIBLE)
    if word == stop:
        return False
    code, after = read_character(data, word)
    if _skip(data, after, stop, characters, MARK | INVISIBLE) < stop:
        return is_title(data, word, stop - word)
    ends_a_word = False  # as the last letter of "don't" does
    if _flags_before(data, word, start, characters) & APOSTROPHE:
        apostrophe = previous_character(data, word)
        ends_a_word = _flags_before(data, apostrophe, start, characters) & INNER != 0
    return characters[code] & CASED != 0 and not ends_a_word
