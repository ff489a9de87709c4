"""From chunks to word ids. A cache of recent chunks spares most of them the Unicode rules."""

import numpy as np

from lnre_spark.text.compiled import inlined, lean_kernel
from lnre_spark.text.intrinsics import eight_bytes
from lnre_spark.text.lexicon import Table, copy_word, draft, has_room, intern_draft
from lnre_spark.text.words import MAX_GROWTH, split_words

# An entry is a chunk's bytes and length in three numbers, then its word's id.
# A row has two entries, the more recently used one first.
_ENTRY, _ROW = 4, 8
_CACHE_BITS = 18
_LONGEST_CACHED = 23
_NO_WORD, _DROPPED = -1, -2
_MIXERS = tuple(map(np.uint64, (0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93)))
_KEY_MASKS = np.array(
    [[0xFF] * size + [0] * (32 - size) for size in range(_LONGEST_CACHED + 2)], np.uint8
).view(np.uint64)

# Where a call stopped: it returns early when the lexicon must grow.
TEXT, CHUNK, TOKENS, DROPPED = range(4)


def new_cache() -> np.ndarray:
    """An empty cache, aligned so that each row is one of the processor's cache lines."""
    flat = np.zeros(_ROW * (1 << _CACHE_BITS) + _ROW, np.uint64)
    return flat[-flat.ctypes.data % 64 // 8 :]


@inlined
def _key(data: np.ndarray, start: int, size: int) -> tuple[np.uint64, ...]:
    """The cache row of a chunk, and the three numbers that it must hold."""
    length = np.uint64(min(size, _LONGEST_CACHED + 1))
    first = eight_bytes(data, start) & _KEY_MASKS[length, 0]
    second = eight_bytes(data, start + 8) & _KEY_MASKS[length, 1]
    third = (eight_bytes(data, start + 16) & _KEY_MASKS[length, 2]) << np.uint64(8)
    third |= length + np.uint64(1)
    mixed = first * _MIXERS[0] + second * _MIXERS[1] + third * _MIXERS[2]
    return mixed >> np.uint64(64 - _CACHE_BITS) << np.uint64(3), first, second, third


@inlined
def _holds(
    cache: np.ndarray, entry: np.uint64, first: np.uint64, second: np.uint64, third: np.uint64
) -> bool:
    return not (
        cache[entry] ^ first
        | cache[entry + np.uint64(1)] ^ second
        | cache[entry + np.uint64(2)] ^ third
    )


@inlined
def _swap_entries(cache: np.ndarray, row: np.uint64) -> None:
    for place in range(np.int64(row), np.int64(row) + _ENTRY):
        cache[place], cache[place + _ENTRY] = cache[place + _ENTRY], cache[place]


@lean_kernel
def _cached_run(
    data: np.ndarray,
    edges: np.ndarray,
    chunk: int,
    last: int,
    cache: np.ndarray,
    ids: np.ndarray,
    count: int,
) -> tuple[int, int, int]:
    """Append ids until a chunk is not in the cache; return it, the count and the tokens dropped."""
    dropped = 0
    while chunk < last:
        start = edges[np.uint64(2 * chunk)]
        row, first, second, third = _key(data, start, edges[np.uint64(2 * chunk + 1)] - start)
        if not _holds(cache, row, first, second, third):
            if not _holds(cache, row + np.uint64(_ENTRY), first, second, third):
                break
            _swap_entries(cache, row)
        word = np.int64(cache[row + np.uint64(3)])
        if word >= 0:
            ids[np.uint64(count)] = word
            count += 1
        else:
            dropped += word == _DROPPED
        chunk += 1
    return chunk, count, dropped


@lean_kernel
def look_up(
    data: np.ndarray,
    edges: np.ndarray,
    chunk_offsets: np.ndarray,
    characters: np.ndarray,
    verbatim: bool,
    keep_case: bool,
    keep_numbers: bool,
    cache: np.ndarray,
    table: Table,
    ids: np.ndarray,
    id_offsets: np.ndarray,
    progress: np.ndarray,
) -> int:
    """Fill `ids` and `id_offsets`. Return 0, or the size of a chunk that needs more room."""
    text, chunk, count = progress[TEXT], progress[CHUNK], progress[TOKENS]
    wanted = 0
    while text < len(chunk_offsets) - 1:
        last = chunk_offsets[text + 1]
        chunk, count, dropped = _cached_run(data, edges, chunk, last, cache, ids, count)
        progress[DROPPED] += dropped
        if chunk == last:
            text += 1
            id_offsets[text] = count
            continue

        start, end = np.int64(edges[2 * chunk]), np.int64(edges[2 * chunk + 1])
        size = end - start
        if not has_room(table, 1 if verbatim else size, MAX_GROWTH * size):
            wanted = size  # type: ignore[assignment]
            break
        before, dropped = count, 0
        if not verbatim:
            count, dropped = split_words(
                data, start, end, characters, keep_case, keep_numbers, table, ids, count
            )
        elif size:
            store, position = draft(table)
            copy_word(data, start, size, store, position)
            ids[count] = intern_draft(table, position + size)
            count += 1
        progress[DROPPED] += dropped
        chunk += 1

        if size <= _LONGEST_CACHED and count - before + dropped <= 1:
            row, first, second, third = _key(data, start, size)
            _swap_entries(cache, row)
            cache[row], cache[row + np.uint64(1)], cache[row + np.uint64(2)] = first, second, third
            word = ids[before] if count > before else _DROPPED if dropped else _NO_WORD
            cache[row + np.uint64(3)] = np.uint64(word)
    progress[TEXT], progress[CHUNK], progress[TOKENS] = text, chunk, count
    return wanted
