"""Words on their way between tasks: their bytes, each word ended by one that UTF-8 never uses."""

import math
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from lnre_spark.text.chunks import ONE, bytes_equal, first_bits
from lnre_spark.text.compiled import kernel, lean_kernel
from lnre_spark.text.intrinsics import PADDING, lowest_bit, prefetch
from lnre_spark.text.lexicon import (
    AHEAD,
    Lexicon,
    Table,
    copy_word,
    draft,
    expect,
    intern_tagged,
    tag_of,
)
from lnre_spark.text.tables.markers import MARKERS

_END = 0xFF
_WORDS_AT_ONCE = 1 << 15
_SPELT_MARKERS = np.frombuffer(b"".join(each.encode() + b"\xff" for each in MARKERS), np.uint8)


def dictionary_of(spelt: Sequence[np.ndarray]) -> tuple[pa.LargeStringArray, np.ndarray]:
    """The markers and the distinct words of several `spell`, and the id of each word in turn."""
    data = np.concatenate([_SPELT_MARKERS, *spelt, np.zeros(PADDING, np.uint8)])
    ends, tags = _find_words(data, np.count_nonzero(data == _END))
    ids = np.empty(len(ends) - 1, np.int32)
    # Many blocks spell the same words, and a table with room for all would outgrow the cache.
    lexicon = Lexicon(len(ids) // math.isqrt(len(spelt)))
    for first in range(0, len(ids), _WORDS_AT_ONCE):
        last = min(first + _WORDS_AT_ONCE, len(ids))
        lexicon.make_room(last - first, ends[last] - ends[first])
        _intern(data, ends[first:], tags[first:], lexicon.table, ids[first:last])
    return lexicon.words(), ids[len(MARKERS) :]


def joined_words(*parts: pa.Array) -> pa.LargeStringArray:
    """One dictionary after another, with the padding after them that kernels need."""
    padding = pa.array([" " * PADDING], pa.large_string())
    return pa.concat_arrays([*(part.cast(padding.type) for part in parts), padding])[:-1]


@kernel
def spell(starts: np.ndarray, data: np.ndarray, words: np.ndarray) -> np.ndarray:
    size = len(words)
    for word in words:
        size += starts[word + 1] - starts[word]
    spelt, end = np.empty(size + PADDING, np.uint8), 0
    for index in range(len(words)):
        prefetch(data, starts[words[min(index + AHEAD, len(words) - 1)]])
        start = starts[words[index]]
        length = starts[words[index] + 1] - start
        copy_word(data, start, length, spelt, end)
        spelt[end + length] = _END
        end += length + 1
    return spelt[:size]


@kernel
def hash_words(starts: np.ndarray, data: np.ndarray) -> np.ndarray:
    """The hashes that choose an n-gram's partition. They never decide that words are equal."""
    hashes = np.empty(len(starts) - 1, np.uint32)
    for word in range(len(hashes)):
        hashes[word] = tag_of(data, starts[word], starts[word + 1] - starts[word])
    return hashes


@kernel
def _find_words(data: np.ndarray, words: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each word starts and the last one ends, and their tags."""
    ends, tags = np.zeros(words + 1, np.int64), np.zeros(words + AHEAD, np.uint32)
    size, word = len(data) - PADDING, 0
    for block in range(0, size, 64):
        found = bytes_equal(data, block, _END) & first_bits(size - block)
        while found:
            end = block + lowest_bit(found)
            found &= found - ONE
            tags[word] = tag_of(data, ends[word], end - ends[word])
            word += 1
            ends[word] = end + 1
    return ends, tags


@lean_kernel
def _intern(
    data: np.ndarray, ends: np.ndarray, tags: np.ndarray, table: Table, ids: np.ndarray
) -> None:
    for word in range(len(ids)):
        expect(table, tags, word)
        size = ends[word + 1] - 1 - ends[word]
        store, position = draft(table)
        copy_word(data, ends[word], size, store, position)
        ids[word] = intern_tagged(table, position + size, np.uint64(tags[word]))
