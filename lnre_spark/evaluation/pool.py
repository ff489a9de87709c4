"""The documents that samples are taken from, as type ids. Arrow in, arrays out; no Spark."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lnre_spark.stats.frequency.spectra import CODE
from lnre_spark.text.encoder import Encoder, pieces
from lnre_spark.text.tokenizer import Tokenizer

# A block is a run of documents with a word list of its own; its numbers travel as bytes.
NUMBERS = {"ids": "<i4", "lengths": "<i4", "sentences": "<i4", "hashes": "<i8", "days": "<i4"}
_BLOCK_TOKENS = 4_000_000
_NGRAMS_AT_ONCE = 4_000_000


@dataclass(frozen=True, eq=False)
class Pool:
    """Document i is `ids[offsets[i] : offsets[i + 1]]`, of words or n-grams. None is empty."""

    ids: np.ndarray
    offsets: np.ndarray
    hashes: np.ndarray
    days: np.ndarray
    id_limit: int  # no id reaches it
    order: int = 1
    codes: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # ids that match CODE

    def lengths(self, documents: np.ndarray) -> np.ndarray:
        return self.offsets[documents + 1] - self.offsets[documents]


def encode_blocks(
    batches: Iterable[pa.RecordBatch], tokenizer: Tokenizer, order: int
) -> Iterator[pa.RecordBatch]:
    """Rows of `text`, `document_hash` and `day` as blocks: `words` and the `NUMBERS`."""
    encoder, parts, tokens = Encoder(tokenizer), [], 0
    for piece in (piece for batch in batches for piece in pieces(batch)):
        encoded = encoder.encode(piece.column("text"), sentences=order > 1)
        keys = (piece.column(name).to_numpy() for name in ("document_hash", "day"))
        parts.append((encoded.ids, np.diff(encoded.documents), np.diff(encoded.sentences), *keys))
        tokens += len(encoded.ids)
        if tokens >= _BLOCK_TOKENS:
            yield _block(encoder, parts)
            encoder, parts, tokens = Encoder(tokenizer), [], 0
    if parts:
        yield _block(encoder, parts)


def _block(encoder: Encoder, parts: list[tuple[np.ndarray, ...]]) -> pa.RecordBatch:
    words = encoder.lexicon.words().cast(pa.string())
    numbers = (
        pa.array([np.concatenate(arrays).astype(dtype).tobytes()], pa.binary())
        for arrays, dtype in zip(zip(*parts, strict=True), NUMBERS.values(), strict=True)
    )
    listed = pa.ListArray.from_arrays(pa.array([0, len(words)], pa.int32()), words)
    return pa.record_batch([listed, *numbers], ["words", *NUMBERS])


def pool_of(blocks: pa.Table, order: int = 1) -> Pool:
    """Join blocks under common ids, which stand for n-grams if `order` is above 1."""
    id_runs, *others = (
        [np.frombuffer(block.as_buffer(), dtype) for block in blocks[name]] or [np.zeros(0, dtype)]
        for name, dtype in NUMBERS.items()
    )
    lengths, sentences, hashes, days = map(np.concatenate, others)
    first_words = np.cumsum([0, *map(len, blocks["words"])])
    common = blocks["words"].combine_chunks().flatten().dictionary_encode()
    del blocks, others  # so that the blocks are freed once their ids are copied

    offsets, types = np.r_[0, np.cumsum(lengths, dtype=np.int64)], len(common.dictionary)
    ids, new_ids, end = np.empty(offsets[-1], np.int32), common.indices.to_numpy(), 0
    for first_word in first_words[:-1]:
        run = new_ids[first_word:][id_runs.pop(0)]
        ids[end : (end := end + len(run))] = run
    codes = np.flatnonzero(pc.match_substring_regex(common.dictionary, CODE))
    if order > 1:
        ids, types = _ngrams(ids, np.cumsum(sentences), types, order)
        offsets -= np.searchsorted(np.flatnonzero(ids < 0), offsets)
        ids, codes = ids[ids >= 0], codes[:0]
    filled = np.diff(offsets) > 0
    offsets = np.r_[0, offsets[1:][filled]]
    return Pool(ids, offsets, hashes[filled], days[filled], types, order, codes)


def _ngrams(
    words: np.ndarray, sentence_ends: np.ndarray, word_limit: int, order: int
) -> tuple[np.ndarray, int]:
    """The id of the n-gram that starts at each position, or -1; and how many ids there are.

    They are numbered exactly: each is a pair of a shorter one and a word.
    """
    ids, limit = words.copy(), word_limit
    slices = -(-len(words) // _NGRAMS_AT_ONCE) or 1
    slice_of = np.empty(len(words), np.uint8)  # by first word, to bound the memory of hashing
    np.remainder(words, slices, out=slice_of, casting="unsafe")
    for length in range(2, order + 1):
        ids[np.maximum(sentence_ends - length + 1, np.r_[0, sentence_ends[:-1]])] = -1
        limit = 0
        for number in range(slices):
            starts = np.flatnonzero(slice_of == number)
            starts = starts[ids[starts] >= 0]
            pairs = ids[starts].astype(np.int64) * word_limit + words[starts + length - 1]
            numbered = pa.array(pairs).dictionary_encode()
            ids[starts] = limit + numbered.indices.to_numpy()
            limit += len(numbered.dictionary)
    return ids, limit
