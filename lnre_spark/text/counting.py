"""Token and document frequencies of the words in one task's batches, by slice."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from lnre_spark.text.compiled import kernel
from lnre_spark.text.encoder import Encoder, pieces
from lnre_spark.text.lexicon import grown
from lnre_spark.text.passages import cut_passages
from lnre_spark.text.scripts import unsplit_excess
from lnre_spark.text.slices import Slices
from lnre_spark.text.tally import Tally
from lnre_spark.text.tokenizer import Tokenizer

WITNESS_BITS = 20
MEMORY_BOUND = 192 << 20
_ROWS_OUT = 1 << 16

# A word's running counts. STAMP is its last document's number, then that document's hash.
_STAMP, _SLICE, _TF, _DF = range(4)
_WITNESS_MASK = (1 << WITNESS_BITS) - 1


def count_words(
    batches: Iterable[pa.RecordBatch],
    tokenizer: Tokenizer,
    by: Sequence[str] = (),
    passage_tokens: int | None = None,
    memory_bound: int = MEMORY_BOUND,
) -> Iterator[pa.RecordBatch]:
    """Partial counts, which add up over tasks and flushes.

    Parameters
    ----------
    batches
        A row per document: `text`, `document_hash` and the columns in `by`.
    passage_tokens
        Count runs of this many tokens as the documents.

    Yields
    ------
    The columns `word`, `tally`, `tf`, `df`, `witness` (the low bits of the hash of one document
    that holds the word) and `by`.
    """
    counter = WordCounter(tokenizer, by, passage_tokens)
    for batch in batches:
        for piece in pieces(batch):
            counter.add(piece)
            if counter.nbytes > memory_bound:
                yield from counter.flush()
    yield from counter.flush()


class WordCounter:
    """Each word counts for one slice at a time; when that changes, its counts are set aside."""

    def __init__(self, tokenizer: Tokenizer, by: Sequence[str], passage_tokens: int | None) -> None:
        self._encoder = Encoder(tokenizer)
        self._tokenizer = tokenizer
        self._by = by
        self._passage_tokens = passage_tokens
        self._clear()

    def _clear(self) -> None:
        self._slices = Slices(self._by)
        self._running = np.zeros((0, 4), np.int64)
        self._aside = np.zeros((0, 5), np.int64)  # the running counts, then the word
        self._aside_count = self._combined_count = self._documents = 0
        self._tallies = np.zeros((0, len(Tally)), np.int64)

    @property
    def nbytes(self) -> int:
        lexicon = self._encoder.lexicon
        return lexicon.nbytes + 32 * len(lexicon) + 80 * self._aside_count + 200 * len(self._slices)

    def add(self, batch: pa.RecordBatch) -> None:
        texts = batch.column("text")
        self._splits_words = self._tokenizer.name == "words" and not texts.type.num_fields
        tokens = self._encoder.encode(texts)
        slices = self._slices.ids(batch)
        hashes = batch.column("document_hash").to_numpy()
        offsets = tokens.documents
        if self._passage_tokens:
            offsets, hashes, documents = cut_passages(offsets, hashes, self._passage_tokens)
            slices = slices[documents]

        self._tallies = _at_least(self._tallies, len(self._slices))
        kinds = np.where(np.diff(offsets) > 0, Tally.DOCUMENTS, Tally.EMPTY_DOCUMENTS)
        cells = len(Tally) * slices + kinds
        self._tallies.ravel()[:] += np.bincount(cells, minlength=self._tallies.size)
        self._tallies[slices[0], Tally.DROPPED_TOKENS] += tokens.dropped

        numbers = self._documents + 1 + np.arange(len(slices))
        stamps = numbers << WITNESS_BITS | hashes & _WITNESS_MASK
        self._documents += len(slices)
        self._running = _at_least(self._running, len(self._encoder.lexicon))
        if self._by:
            self._aside = _at_least(self._aside, self._aside_count + len(tokens.ids))
        self._aside_count = _count(
            tokens.ids, offsets, stamps, slices, self._running, self._aside, self._aside_count
        )
        if self._aside_count > 2 * self._combined_count + (1 << 18):
            self._combine()

    def _combine(self) -> None:
        combined = _combined(
            self._aside[: self._aside_count], len(self._slices), len(self._encoder.lexicon)
        )
        self._aside[: len(combined)] = combined
        self._aside_count = self._combined_count = len(combined)

    def flush(self) -> Iterator[pa.RecordBatch]:
        """Hand over all counts and start afresh."""
        if not self._documents:
            return
        words = self._encoder.lexicon.words()
        rows = np.column_stack([self._running[: len(words)], np.arange(len(words))])
        if self._aside_count:
            rows = np.concatenate([self._aside[: self._aside_count], rows])
            rows = _combined(rows, len(self._slices), len(words))
        if self._splits_words:
            excess = unsplit_excess(words)[rows[:, 4]] * rows[:, _TF]
            self._tallies[:, Tally.UNSPLIT_EXCESS] = np.bincount(
                rows[:, _SLICE], excess, len(self._tallies)
            )
        for start in range(0, len(rows), _ROWS_OUT):
            stamps, slices, tf, df, ids = rows[start : start + _ROWS_OUT].T
            spelt = words.take(ids).cast(pa.string())
            yield self._batch(spelt, np.full(len(tf), Tally.WORD), tf, df, stamps, slices)
        slices, kinds = np.nonzero(self._tallies)
        nothing = np.zeros_like(slices)
        no_words = pa.nulls(len(slices), pa.string())
        yield self._batch(no_words, kinds, self._tallies[slices, kinds], nothing, nothing, slices)
        self._encoder.reset()
        self._clear()

    def _batch(
        self,
        words: pa.Array,
        tally: np.ndarray,
        tf: np.ndarray,
        df: np.ndarray,
        stamps: np.ndarray,
        slices: np.ndarray,
    ) -> pa.RecordBatch:
        witness = (stamps & _WITNESS_MASK).astype(np.int32)
        columns = [words, tally.astype(np.int8), tf, df, witness, *self._slices.columns(slices)]
        return pa.record_batch(columns, ["word", "tally", "tf", "df", "witness", *self._by])


def _at_least(rows: np.ndarray, length: int) -> np.ndarray:
    return rows if len(rows) >= length else grown(rows, 2 * length)


@kernel
def _count(
    ids: np.ndarray,
    offsets: np.ndarray,
    stamps: np.ndarray,
    slices: np.ndarray,
    running: np.ndarray,
    aside: np.ndarray,
    aside_count: int,
) -> int:
    for document in range(len(stamps)):
        stamp, current = stamps[document], slices[document]
        for position in range(offsets[document], offsets[document + 1]):
            word = np.uint32(ids[np.uint64(position)])
            if running[word, _SLICE] != current:
                if running[word, _TF]:
                    for column in range(4):
                        aside[aside_count, column] = running[word, column]
                    aside[aside_count, 4] = word
                    aside_count += 1
                running[word, _SLICE], running[word, _TF], running[word, _DF] = current, 0, 0
            running[word, _TF] += 1
            running[word, _DF] += running[word, _STAMP] != stamp
            running[word, _STAMP] = stamp
    return aside_count


@kernel
def _combined(rows: np.ndarray, slices: int, words: int) -> np.ndarray:
    """One row per slice and word: a counting sort by slice, then sums within each."""
    starts = np.zeros(slices + 1, np.int64)
    for row in range(len(rows)):
        starts[rows[row, _SLICE] + 1] += 1
    for index in range(slices):
        starts[index + 1] += starts[index]
    order = np.empty(len(rows), np.int64)
    for row in range(len(rows)):
        order[starts[rows[row, _SLICE]]] = row
        starts[rows[row, _SLICE]] += 1

    combined = np.empty((len(rows), 5), np.int64)
    latest = np.zeros(words, np.int64)  # each word's last row in `combined`, plus one
    count = 0
    for place in range(len(order)):
        row = order[place]
        target = latest[rows[row, 4]] - 1
        if target >= 0 and combined[target, _SLICE] == rows[row, _SLICE]:
            combined[target, _TF] += rows[row, _TF]
            combined[target, _DF] += rows[row, _DF]
        else:
            for column in range(5):
                combined[count, column] = rows[row, column]
            count += 1
            latest[rows[row, 4]] = count
    return combined[:count]
