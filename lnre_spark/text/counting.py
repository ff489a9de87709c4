"""Token and document frequencies of the words in one task's batches, by slice."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from lnre_spark.text.compiled import kernel
from lnre_spark.text.encoder import Encoder, pieces
from lnre_spark.text.lexicon import at_least
from lnre_spark.text.ngrams.grams import Grams, sum_by
from lnre_spark.text.passages import cut_passages
from lnre_spark.text.scripts import unsplit_excess
from lnre_spark.text.slices import Slices
from lnre_spark.text.tally import Tally
from lnre_spark.text.tokenizer import Tokenizer

WITNESS_BITS = 20
MEMORY_BOUND = 192 << 20
ROWS_OUT = 1 << 16
_NUMBERS = {"tally": np.int8, "tf": np.int64, "df": np.int64, "witness": np.int32}

# A word's running counts. STAMP is its last document's number, then that document's hash.
_STAMP, _SLICE, _TF, _DF, _WORD = range(5)  # the word only where they are set aside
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
    for counter in full_counters(batches, tokenizer, by, passage_tokens, memory_bound):
        words, tallies = counter.tables()
        yield from (as_rows(rows, counter.slices) for rows in words.slices(ROWS_OUT))
        yield as_rows(tallies, counter.slices)


def full_counters(
    batches: Iterable[pa.RecordBatch],
    tokenizer: Tokenizer,
    by: Sequence[str] = (),
    passage_tokens: int | None = None,
    memory_bound: int = MEMORY_BOUND,
) -> Iterator[WordCounter]:
    """One counter, each time that it is full and at the end. It then starts afresh."""
    counter = WordCounter(tokenizer, by, passage_tokens)
    for batch in batches:
        for piece in pieces(batch):
            counter.add(piece)
            if counter.nbytes > memory_bound:
                yield counter
                counter.clear()
    if counter.documents:
        yield counter


def as_rows(table: Grams, slices: Slices, escaped: bool = False) -> pa.RecordBatch:
    """Counts or tallies in the columns of `count_words`. Missing values are 0."""
    zero = np.zeros(len(table), np.int64)
    words = table.names(escaped) if table.order else pa.nulls(len(table), pa.string())
    numbers = [table.values.get(name, zero).astype(kind) for name, kind in _NUMBERS.items()]
    columns = [words, *numbers, *slices.columns(table.values.get("slice", zero))]
    return pa.record_batch(columns, ["word", *_NUMBERS, *slices.names])


class WordCounter:
    """Each word counts for one slice at a time; when that changes, its counts are set aside."""

    def __init__(self, tokenizer: Tokenizer, by: Sequence[str], passage_tokens: int | None) -> None:
        self._encoder = Encoder(tokenizer)
        self._tokenizer = tokenizer
        self._by = by
        self._passage_tokens = passage_tokens
        self.clear()

    def clear(self) -> None:
        self._encoder.reset()
        self.slices = Slices(self._by)
        self._running = np.zeros((MEMORY_BOUND // 48, 4), np.int64)  # free until it is written
        self._aside = np.zeros((0, 5), np.int64)
        self._aside_count = self._combined_count = self.documents = 0
        self._tallies = np.zeros((0, len(Tally)), np.int64)

    @property
    def nbytes(self) -> int:
        lexicon = self._encoder.lexicon
        return lexicon.nbytes + 32 * len(lexicon) + 80 * self._aside_count + 200 * len(self.slices)

    def add(self, batch: pa.RecordBatch) -> None:
        texts = batch.column("text")
        self._splits_words = self._tokenizer.needs_spaces and not texts.type.num_fields
        tokens = self._encoder.encode(texts)
        slices = self.slices.ids(batch)
        hashes = batch.column("document_hash").to_numpy()
        offsets = tokens.documents
        if self._passage_tokens:
            offsets, hashes, documents = cut_passages(offsets, hashes, self._passage_tokens)
            slices = slices[documents]

        self._tallies = at_least(self._tallies, len(self.slices))
        kinds = np.where(np.diff(offsets) > 0, Tally.DOCUMENTS, Tally.EMPTY_DOCUMENTS)
        cells = len(Tally) * slices + kinds
        self._tallies.ravel()[:] += np.bincount(cells, minlength=self._tallies.size)
        self._tallies[slices[0], Tally.DROPPED_TOKENS] += tokens.dropped

        numbers = self.documents + 1 + np.arange(len(slices))
        stamps = numbers << WITNESS_BITS | hashes & _WITNESS_MASK
        self.documents += len(slices)
        self._running = at_least(self._running, len(self._encoder.lexicon))
        if self._by:
            self._aside = at_least(self._aside, self._aside_count + len(tokens.ids))
        self._aside_count = _count(
            tokens.ids, offsets, stamps, slices, self._running, self._aside, self._aside_count
        )
        if self._aside_count > 2 * self._combined_count + (1 << 18):
            self._combine()

    def _combine(self) -> None:
        combined = _combined(
            self._aside[: self._aside_count], len(self.slices), len(self._encoder.lexicon)
        )
        self._aside[: len(combined)] = combined
        self._aside_count = self._combined_count = len(combined)

    def tables(self) -> tuple[Grams, Grams]:
        """The words with `tf`, `df`, `witness` and `slice`; and `tally`, `tf` and `slice`."""
        words = self._encoder.lexicon.words()
        rows, ids = self._running[: len(words)], np.arange(len(words), dtype=np.int32)
        if self._aside_count:
            rows = np.concatenate([self._aside[: self._aside_count], np.column_stack([rows, ids])])
            rows = _combined(rows, len(self.slices), len(words))
            ids = rows[:, _WORD].astype(np.int32)
        stamps, slices, tf, df = rows[:, :_WORD].T
        tf, df = (
            each.astype(np.int32 if tf.max(initial=0) >> 31 == 0 else int) for each in (tf, df)
        )
        if self._splits_words:
            excess = unsplit_excess(words).take(ids) * tf
            self._tallies[:, Tally.UNSPLIT_EXCESS] = sum_by(slices, excess, len(self._tallies))
        witness = stamps.astype(np.int32) & _WITNESS_MASK
        values = {"tf": tf, "df": df, "witness": witness, "slice": slices}
        return Grams(words, ids[:, None], values), tally_table(self._tallies)


def tally_table(totals: np.ndarray) -> Grams:
    """From a row per slice and a column per `Tally`."""
    slices, kinds = np.nonzero(totals)
    return Grams.of_numbers(tally=kinds, tf=totals[slices, kinds], slice=slices)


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
                    aside[aside_count, _WORD] = word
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
        target = latest[rows[row, _WORD]] - 1
        if target >= 0 and combined[target, _SLICE] == rows[row, _SLICE]:
            combined[target, _TF] += rows[row, _TF]
            combined[target, _DF] += rows[row, _DF]
        else:
            for column in range(5):
                combined[count, column] = rows[row, column]
            count += 1
            latest[rows[row, _WORD]] = count
    return combined[:count]
