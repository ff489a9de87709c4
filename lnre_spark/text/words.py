"""The Unicode rules of the `words` tokenizer, applied to one chunk."""

import numpy as np

from lnre_spark.text.characters import (
    ALONE,
    ALPHABETIC,
    CASED,
    DISTANCE_SHIFT,
    FIRST,
    INNER,
    JOINER,
    LETTER,
    MIDDLE,
    SIGMA,
    UNSTABLE,
)
from lnre_spark.text.compiled import inlined, lean_kernel
from lnre_spark.text.lexicon import Table, draft, intern_draft
from lnre_spark.text.normal_form import NORMAL_GROWTH, is_normal, normalise, rewrite
from lnre_spark.text.utf8 import read_character, write_character

# Bytes needed in the lexicon per byte of a chunk: lower case adds a half to its normal form.
_WORD_GROWTH = 5
MAX_GROWTH = NORMAL_GROWTH + _WORD_GROWTH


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
    if not is_normal(data, position, end, characters):
        store, free = draft(table)
        clear_of_words = free + _WORD_GROWTH * (end - position)
        end = normalise(data, position, end, characters, store, clear_of_words)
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
        # A small letter may compose with a mark that its capital does not.
        needs_python = seen & SIGMA != 0 or seen & (CASED | UNSTABLE) == CASED | UNSTABLE
        lower_each = not (keep_case or needs_python)
        store, word_start = draft(table)
        word_end = word_start
        while start < position:
            code, start = read_character(data, start)
            if lower_each:
                code += characters[code] >> DISTANCE_SHIFT
            word_end = write_character(store, word_end, code)
        if not (keep_case or lower_each):
            word_end = rewrite(store, word_start, word_end, True)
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
    word_end, last = position, seen
    wanted = INNER  # of the next character
    while position < end:
        after_link = position > word_end
        code, position = read_character(data, position)
        flags = characters[code]
        if flags & wanted == wanted:
            seen |= flags
            word_end, last, wanted = position, flags, INNER
        elif after_link:
            break
        elif flags & MIDDLE and last & ALPHABETIC:
            wanted = FIRST | ALPHABETIC
        elif not flags & JOINER:
            break
    return word_end, seen
