"""Text to word ids: the one kernel that all counting is built on."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from lnre_spark.errors import InputError
from lnre_spark.text.chunks import find_chunks
from lnre_spark.text.lexicon import Lexicon
from lnre_spark.text.lookup import DROPPED, TOKENS, look_up, new_cache
from lnre_spark.text.sentences import find_sentences
from lnre_spark.text.strings import check_utf8, offsets_of, padded_bytes, unnest
from lnre_spark.text.tokenizer import Tokenizer
from lnre_spark.text.words import MAX_GROWTH

MAX_DOCUMENT_BYTES = 256 << 20
PIECE_BYTES = 1 << 20


@dataclass(frozen=True)
class Tokens:
    """Document i is `ids[documents[i] : documents[i + 1]]`, and likewise sentence i."""

    ids: np.ndarray
    documents: np.ndarray
    sentences: np.ndarray  # none is empty; whole documents unless sentences were asked for
    dropped: int


class Encoder:
    """Gives words ids, which hold until `reset`. `lexicon.words()` spells them."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._characters = tokenizer.characters.expanded()
        self.reset()

    def reset(self) -> None:
        self.lexicon = Lexicon()
        self._cache = new_cache()
        self._cache_is_verbatim: bool | None = None

    def encode(self, texts: pa.Array, *, sentences: bool = False) -> Tokens:
        """Encode documents: strings, lists of ready tokens, or lists of such sentences.

        Work and memory follow the size of `texts`, so cut large batches with `pieces` first.
        """
        nesting, strings = unnest(texts)
        data, offsets = padded_bytes(strings)
        check_utf8(strings, data)
        if nesting:
            edges = np.empty(2 * len(strings), np.int32)
            edges[0::2], edges[1::2] = offsets[:-1], offsets[1:]
            ids, starts, dropped = self._look_up(data, edges, nesting[-1], verbatim=True)
            documents = starts[nesting[0]] if len(nesting) > 1 else starts
        else:
            verbatim = self._tokenizer.name == "whitespace"
            first_cuts = np.arange(len(offsets))
            if sentences:
                cuts = np.empty(len(data) + len(offsets), np.int64)
                count = find_sentences(data, offsets, self._characters, verbatim, cuts, first_cuts)
                offsets = cuts[:count]
            edges = np.empty(len(data) + len(offsets), np.int32)
            chunk_offsets = np.empty_like(offsets)
            find_chunks(data, offsets, verbatim, edges, chunk_offsets)
            ids, starts, dropped = self._look_up(data, edges, chunk_offsets, verbatim)
            documents = starts[first_cuts]
        starts = starts if sentences else documents
        return Tokens(ids, documents, starts[np.diff(starts, prepend=-1) > 0], dropped)

    def _look_up(
        self, data: np.ndarray, edges: np.ndarray, chunk_offsets: np.ndarray, verbatim: bool
    ) -> tuple[np.ndarray, np.ndarray, int]:
        if self._cache_is_verbatim == (not verbatim):  # a word list and a text can share ids
            self._cache = new_cache()
        self._cache_is_verbatim = verbatim
        ids = np.empty(len(data) + 1, np.int32)
        id_offsets = np.zeros_like(chunk_offsets)
        progress = np.zeros(4, np.int64)
        rules = self._characters, verbatim, self._tokenizer.keep_case, self._tokenizer.keep_numbers
        while size := look_up(
            data, edges, chunk_offsets, *rules,
            self._cache, self.lexicon.table, ids, id_offsets, progress,
        ):  # fmt: skip
            self.lexicon.make_room(1 if verbatim else size, MAX_GROWTH * size)
        return ids[: progress[TOKENS]], id_offsets, int(progress[DROPPED])


def pieces(batch: pa.RecordBatch, column: str = "text") -> Iterator[pa.RecordBatch]:
    """`batch` in runs of whole documents, small enough for the processor's cache."""
    nesting, strings = unnest(batch.column(column))
    ends = offsets_of(strings)
    for offsets in reversed(nesting):
        ends = ends[offsets]
    if (largest := np.diff(ends).max(initial=0)) > MAX_DOCUMENT_BYTES:
        raise InputError(
            f"a document has {largest:,} bytes, above the limit of {MAX_DOCUMENT_BYTES >> 20} MiB; "
            "split it into several rows"
        )
    firsts = np.flatnonzero(np.diff(ends[:-1] // PIECE_BYTES, prepend=-1))
    for first, last in zip(firsts, [*firsts[1:], len(batch)], strict=False):
        yield batch.slice(first, last - first)
