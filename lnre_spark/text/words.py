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
from lnre_spark.text.compiled import inlined, kernel, lean_kernel
from lnre_spark.text.lexicon import Table, draft, intern_draft
from lnre_spark.text.utf8 import read_character, write_character

# Bytes needed in the lexicon per byte of a chunk: NFC can triple it, and lower case adds a half.
_NFC_GROWTH, _WORD_GROWTH = 3, 5
MAX_GROWTH = _NFC_GROWTH + _WORD_GROWTH
_WITHOUT_VANISHING = dict.fromkeys(map(ord, VANISHING))


def _normalised(text: str) -> str:
    return unicodedata.normalize("NFC", text.translate(_WITHOUT_VANISHING))


def _lowered(text: str) -> str:
    return text.replace("\u0130", "i").lower()


def _rewrite(lower: bool, source: np.ndarray, store: np.ndarray, position: int) -> int:
    text = (_lowered if lower else _normalised)(source.tobytes().decode()).encode()
    store.data[position : position + len(text)] = text
    return position + len(text)


@kernel
def _rewritten(
    lower: bool, data: np.ndarray, start: int, end: int, store: np.ndarray, position: int
) -> int:
    """Have Python lower or normalise some bytes into `store`; return where they end."""
    with numba.objmode(written="int64"):
        written = _rewrite(lower, data[start:end], store, position)
    return written


@inlined
def _is_normal(data: np.ndarray, position: int, end: int, characters: np.ndarray) -> bool:
    """Unicode's quick check: True only where normalising would change nothing."""
    normal = True
    class_before = 0
    while position < end:
        code, position = read_character(data, position)
        combining = characters[code] >> COMBINING_SHIFT & 0xFF
        if characters[code] & UNSTABLE or 0 < combining < class_before:
            normal = False
        class_before = combining
    return normal


@lean_kernel
def split_words(
    data: np.ndarray,
    position: int,
    end: int,
    characters: np.ndarray,
    keep_case: bool,
    keep_numbers: bool,
    table: Table,
    alone: np.ndarray,
    ids: np.ndarray,
    count: int,
) -> tuple[int, int]:
    """Append the ids of a chunk's words; return the new count and the tokens dropped.

    `alone` remembers the id, plus one, of each character that is a word by itself.
    """
    if not _is_normal(data, position, end, characters):
        store, free = draft(table)
        clear_of_words = free + _WORD_GROWTH * (end - position)
        end = _rewritten(False, data, position, end, store, clear_of_words)
        data, position = store, clear_of_words
    dropped = 0
    while position < end:
        start = position
        code, position = read_character(data, position)
        seen = characters[code]
        if not seen & (FIRST | ALONE):
            continue
        first = np.uint64(code)
        if seen & ALONE and alone[first]:
            ids[np.uint64(count)] = alone[first] - 1
            count += 1
            continue
        by_itself = seen & ALONE != 0
        if not by_itself:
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
            word_end = _rewritten(True, store, word_start, word_end, store, word_start)
        ids[count] = intern_draft(table, word_end)
        if by_itself:
            alone[first] = ids[count] + 1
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
