"""Text to word ids: the one kernel that all counting is built on."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from lnre_spark.errors import InputError
from lnre_spark.text import lookup
from lnre_spark.text.cache import UNKNOWN, new_cache
from lnre_spark.text.characters import CODE_POINTS
from lnre_spark.text.lexicon import Lexicon
from lnre_spark.text.strings import check_utf8, document_offsets
from lnre_spark.text.tokenizer import Tokenizer
from lnre_spark.text.tokenizers.splitter import Chunks
from lnre_spark.text.words import MAX_GROWTH

MAX_DOCUMENT_BYTES = 256 << 20
PIECE_BYTES = 4 << 20
_MISSES_AT_ONCE = 1 << 14


@dataclass(frozen=True)
class Tokens:
    """Document i is `ids[documents[i] : documents[i + 1]]`, and likewise sentence i."""

    ids: np.ndarray
    documents: np.ndarray
    sentences: np.ndarray  # none is empty; whole documents unless sentences were asked for
    dropped: np.ndarray  # the number of tokens, for each document


class Encoder:
    """Gives words ids, which hold until `reset`. `lexicon.words()` spells them."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self.lexicon = Lexicon()
        self.reset()

    def reset(self) -> None:
        self.lexicon = Lexicon(len(self.lexicon) // 2)
        self._cache = new_cache()
        self._alone = np.zeros(CODE_POINTS, np.int32)
        self._cache_is_verbatim: bool | None = None

    def encode(self, texts: pa.Array, *, sentences: bool = False) -> Tokens:
        """Encode documents: strings, lists of ready tokens, or lists of such sentences.

        Work and memory follow the size of `texts`, so cut large batches with `pieces` first.
        """
        if texts.type.num_fields:
            chunks = Chunks.of_tokens(texts)
            known = len(self.lexicon)
            ids, starts, dropped_before = self._look_up(chunks)
            check_utf8(self.lexicon.words()[known:])
        else:
            check_utf8(texts)  # the kernels rely on it
            chunks = self._tokenizer.splitter.cut(texts, sentences)
            ids, starts, dropped_before = self._look_up(chunks)
        documents, dropped = starts[chunks.documents], np.diff(dropped_before[chunks.documents])
        starts = starts if sentences else documents
        is_new = np.ones(len(starts), bool)
        is_new[1:] = starts[1:] > starts[:-1]
        return Tokens(ids, documents, starts[is_new], dropped)

    def _look_up(self, chunks: Chunks) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The words' ids, and before each sentence how many there are and how many were dropped."""
        data, edges, chunk_offsets = chunks.data, chunks.edges, chunks.sentences
        verbatim = chunks.are_words
        if self._cache_is_verbatim == (not verbatim):  # a word list and a text can share ids
            self._cache = new_cache()
        self._cache_is_verbatim = verbatim
        cache, lexicon, given = self._cache, self.lexicon, self._tokenizer
        found = np.empty(chunk_offsets[-1], np.int32)
        lookup.recall_all(data, edges, cache, found)
        missed = np.flatnonzero(found == UNKNOWN)

        lower = not (verbatim or given.keep_case)
        for first in range(0, len(missed), _MISSES_AT_ONCE):  # many are repeats, and need no room
            some = missed[first : first + _MISSES_AT_ONCE]
            plain, size = lookup.choose_plain(data, edges, some, verbatim, lower)
            lexicon.make_room(len(plain), size)
            lookup.intern_plain(data, edges, plain, lower, cache, lexicon.table, found)

        ids, id_offsets = np.empty(len(data) + 1, np.int32), np.zeros_like(chunk_offsets)
        dropped_before, progress = np.zeros_like(chunk_offsets), np.zeros(4, np.int64)
        while size := lookup.split_rest(
            data, edges, chunk_offsets, found, chunks.characters, given.keep_case,
            given.keep_numbers, cache, lexicon.table, self._alone, ids, id_offsets,
            dropped_before, progress,
        ):  # fmt: skip
            lexicon.make_room(size, MAX_GROWTH * size)
        return ids[: progress[lookup.TOKENS]], id_offsets, dropped_before


def pieces(batch: pa.RecordBatch, column: str = "text") -> Iterator[pa.RecordBatch]:
    """`batch` in runs of whole documents, small enough for the processor's cache."""
    ends = document_offsets(batch.column(column))
    if (largest := np.diff(ends).max(initial=0)) > MAX_DOCUMENT_BYTES:
        raise InputError(
            f"a document has {largest:,} bytes, above the limit of {MAX_DOCUMENT_BYTES >> 20} MiB; "
            "split it into several rows"
        )
    first = 0
    while first < len(batch):
        last = max(ends.searchsorted(ends[first] + PIECE_BYTES, "right") - 1, first + 1)
        yield batch.slice(first, last - first)
        first = last
