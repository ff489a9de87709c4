"""From chunks to word ids, in three passes, each slower than the last and for fewer chunks.

Chunk i is `data[edges[2 * i] : edges[2 * i + 1]]`, and `found[i]` is what is known of it.
"""

from typing import Any

import numpy as np

from lnre_spark.text.cache import DROPPED, NO_WORD, UNKNOWN, key_of, recall, remember, row_of
from lnre_spark.text.chunks import first_bits
from lnre_spark.text.compiled import inlined, kernel, lean_kernel
from lnre_spark.text.intrinsics import bytes_between, prefetch
from lnre_spark.text.lexicon import (
    AHEAD,
    Table,
    copy_word,
    draft,
    expect,
    has_room,
    intern_tagged,
    tag_of,
)
from lnre_spark.text.words import MAX_GROWTH, split_words

# Where `split_rest` stopped: it returns early when the lexicon must grow.
TEXT, CHUNK, TOKENS, DROPPED_TOKENS = range(4)

_RECALLED_AT_ONCE = 256
_LOWER_CASE = np.uint64(0x2020202020202020)  # set in ASCII's small letters, and in its digits


@inlined
def _chunk(edges: np.ndarray, chunk: int) -> tuple[Any, Any]:
    start = np.int64(edges[np.uint64(2 * chunk)])
    return start, edges[np.uint64(2 * chunk + 1)] - start


@lean_kernel
def recall_all(data: np.ndarray, edges: np.ndarray, cache: np.ndarray, found: np.ndarray) -> None:
    for first in range(0, len(found), _RECALLED_AT_ONCE):
        last = min(first + _RECALLED_AT_ONCE, len(found))
        for chunk in range(first, last):
            start, size = _chunk(edges, chunk)
            prefetch(cache, row_of(key_of(data, start, size)))
        for chunk in range(first, last):
            start, size = _chunk(edges, chunk)
            found[np.uint64(chunk)] = recall(cache, key_of(data, start, size))


@kernel
def choose_plain(
    data: np.ndarray, edges: np.ndarray, missed: np.ndarray, verbatim: bool, lower: bool
) -> tuple[np.ndarray, int]:
    """The chunks that are one word each, with their tags and cache rows; and their size."""
    plain, count, total = np.zeros((len(missed) + AHEAD, 3), np.uint32), 0, 0
    for chunk in missed:
        start, size = _chunk(edges, chunk)
        if size and (verbatim or _is_ascii_word(data, start, size)):
            plain[count, 0] = chunk
            plain[count, 1] = tag_of(data, start, size, _LOWER_CASE * np.uint64(lower))
            plain[count, 2] = row_of(key_of(data, start, size))
            count, total = count + 1, total + size
    return plain[: count + AHEAD], total


@inlined
def _is_ascii_word(data: np.ndarray, start: int, size: int) -> bool:
    letters = bytes_between(data, start, 0x61, 0x7A) | bytes_between(data, start, 0x41, 0x5A)
    others = ~(letters | bytes_between(data, start, 0x30, 0x39))
    return (size <= 64) & (others & first_bits(size) == 0) & (letters & first_bits(size) != 0)


@lean_kernel
def intern_plain(
    data: np.ndarray,
    edges: np.ndarray,
    plain: np.ndarray,
    lower: bool,
    cache: np.ndarray,
    table: Table,
    found: np.ndarray,
) -> None:
    tags = plain[:, 1]
    for index in range(len(plain) - AHEAD):
        expect(table, tags, index)
        prefetch(cache, np.int64(plain[index + AHEAD, 2]))
        chunk = plain[index, 0]
        start, size = _chunk(edges, chunk)
        store, position = draft(table)
        copy_word(data, start, size, store, position, _LOWER_CASE * np.uint64(lower))
        word = found[chunk] = intern_tagged(table, position + size, np.uint64(tags[index]))
        remember(cache, key_of(data, start, size), size, word)


@lean_kernel
def split_rest(
    data: np.ndarray,
    edges: np.ndarray,
    chunk_offsets: np.ndarray,
    found: np.ndarray,
    characters: np.ndarray,
    keep_case: bool,
    keep_numbers: bool,
    cache: np.ndarray,
    table: Table,
    alone: np.ndarray,
    ids: np.ndarray,
    id_offsets: np.ndarray,
    dropped_before: np.ndarray,
    progress: np.ndarray,
) -> int:
    """Fill the last four. Return 0, or the size of a chunk that needs more room."""
    text, chunk, count = progress[TEXT], progress[CHUNK], progress[TOKENS]
    dropped, wanted = progress[DROPPED_TOKENS], 0
    while text < len(chunk_offsets) - 1:
        last = chunk_offsets[text + 1]
        while chunk < last and found[np.uint64(chunk)] != UNKNOWN:
            word = ids[np.uint64(count)] = found[np.uint64(chunk)]
            chunk, count, dropped = chunk + 1, count + (word >= 0), dropped + (word == DROPPED)
        if chunk == last:
            text += 1
            id_offsets[text], dropped_before[text] = count, dropped
            continue

        start, size = _chunk(edges, chunk)
        key = key_of(data, start, size)
        found[chunk] = recall(cache, key)  # it may have been met since the first pass
        if found[chunk] != UNKNOWN:
            continue
        if not has_room(table, size, MAX_GROWTH * size):
            wanted = size + 1
            break
        before = count
        count, without_letter = split_words(
            data, start, start + size, characters, keep_case, keep_numbers, table, alone, ids, count
        )
        chunk, dropped = chunk + 1, dropped + without_letter
        if count - before + without_letter <= 1:
            only = ids[before] if count > before else DROPPED if without_letter else NO_WORD
            remember(cache, key, size, only)
    progress[TEXT], progress[CHUNK], progress[TOKENS] = text, chunk, count
    progress[DROPPED_TOKENS] = dropped
    return wanted
