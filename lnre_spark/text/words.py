"""The Unicode rules of the `words` tokenizer, applied to one chunk."""

import unicodedata

import numba
import numpy as np

from lnre_spark.text.characters import (
    ALONE,
    COMBINING_SHIFT,
    DISTANCE_SHIFT,
    FIRST,
    INNER,
    JOINER,
    LETTER,
    SIGMA,
    UNSTABLE,
    VANISHING,
)
from lnre_spark.text.compiled import inlined, kernel
from lnre_spark.text.lexicon import Table, draft, intern_draft
from lnre_spark.text.utf8 import read_character, write_character

MAX_GROWTH = 5  # bytes out per byte in: NFC can triple a text, and lower case adds a half
_WITHOUT_VANISHING = dict.fromkeys(map(ord, VANISHING))


def _normalised(chunk: np.ndarray) -> np.ndarray:
    text = unicodedata.normalize("NFC", chunk.tobytes().decode().translate(_WITHOUT_VANISHING))
    return np.frombuffer(bytearray(text.encode()), np.uint8)


def _lowered(word: np.ndarray) -> np.ndarray:
    text = word.tobytes().decode().replace("\u0130", "i").lower()
    return np.frombuffer(bytearray(text.encode()), np.uint8)


@kernel
def normalised(data: np.ndarray, start: int, end: int) -> np.ndarray:
    with numba.objmode(result="uint8[::1]"):
        result = _normalised(data[start:end])
    return result


@kernel
def _lower_in_context(store: np.ndarray, start: int, end: int) -> int:
    with numba.objmode(result="uint8[::1]"):
        result = _lowered(store[start:end])
    for offset in range(len(result)):
        store[start + offset] = result[offset]
    return start + len(result)


@inlined
def is_normal(data: np.ndarray, position: int, end: int, characters: np.ndarray) -> bool:
    """Unicode's quick check: True only where `normalised` would change nothing."""
    normal = True
    class_before = 0
    while position < end:
        code, position = read_character(data, position)
        combining = characters[code] >> COMBINING_SHIFT & 0xFF
        if characters[code] & UNSTABLE or 0 < combining < class_before:
            normal = False
        class_before = combining
    return normal


@kernel
def split_words(
    data: np.ndarray,
    position: int,
    end: int,
    characters: np.ndarray,
    keep_case: bool,
    keep_numbers: bool,
    table: Table,
    ids: np.ndarray,
    count: int,
) -> tuple[int, int]:
    """Append the ids of a normalised chunk's words; return the new count and the tokens dropped."""
    dropped = 0
    while position < end:
        start = position
        code, position = read_character(data, position)
        seen = characters[code]
        if not seen & (FIRST | ALONE):
            continue
        if seen & FIRST:
            position, seen = _end_of_word(data, position, end, characters, seen)
        if not (seen & LETTER or keep_numbers):
            dropped += 1
            continue
        lower_each = not (keep_case or seen & SIGMA)
        store, word_start = draft(table)
        word_end = word_start
        while start < position:
            code, start = read_character(data, start)
            if lower_each or characters[code] & JOINER:
                code += characters[code] >> DISTANCE_SHIFT
            word_end = write_character(store, word_end, code)
        if not (keep_case or lower_each):
            word_end = _lower_in_context(store, word_start, word_end)
        ids[count] = intern_draft(table, word_end)
        count += 1
    return count, dropped


@inlined
def _end_of_word(
    data: np.ndarray, position: int, end: int, characters: np.ndarray, seen: int
) -> tuple[int, int]:
    """Where a word that has begun ends, and the union of its characters' flags."""
    word_end = position
    while position < end:
        after_joiner = position > word_end
        code, position = read_character(data, position)
        if characters[code] & INNER:
            seen |= characters[code]
            word_end = position
        elif after_joiner or not characters[code] & JOINER:
            break
    return word_end, seen
