"""Token and document frequencies of the n-grams in one task's batches."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lnre_spark.text.counting import tally_table
from lnre_spark.text.encoder import Encoder, pieces
from lnre_spark.text.lexicon import at_least
from lnre_spark.text.ngrams.grams import Grams, Runs, sum_by
from lnre_spark.text.ngrams.markers import MARKERS, RESERVED, UNKNOWN_ID
from lnre_spark.text.ngrams.rows import rename
from lnre_spark.text.ngrams.rules import Rules
from lnre_spark.text.ngrams.spellings import hash_words
from lnre_spark.text.ngrams.windows import (
    deal_windows,
    pad_sentences,
    share_documents,
    tally,
    witnesses_of,
)
from lnre_spark.text.passages import cut_passages
from lnre_spark.text.scripts import unsplit_excess
from lnre_spark.text.slices import Slices
from lnre_spark.text.strings import spelling
from lnre_spark.text.tally import Tally

MEMORY_BOUND = 352 << 20


def count_ngrams(
    batches: Iterable[pa.RecordBatch],
    rules: Rules,
    by: Sequence[str] = (),
    memory_bound: int = MEMORY_BOUND,
) -> Iterator[Stretch]:
    """The text in stretches that fit in memory, whose counts add up.

    `batches` have a row per document: `text`, the columns in `by` and, if some are test text,
    `is_test`.
    """
    stretch = Stretch(rules, by)
    for batch in batches:
        for piece in pieces(batch):
            stretch.add(piece)
            if stretch.nbytes > memory_bound:
                yield stretch
                stretch.clear()
    if stretch:
        yield stretch


class Stretch:
    """Documents held as word ids until their n-grams are counted, a bucket at a time."""

    def __init__(self, rules: Rules, by: Sequence[str]) -> None:
        self._rules, self._by = rules, by
        self._encoder = Encoder(rules.tokenizer)
        self._ids = np.empty(MEMORY_BOUND // 16, np.int32)  # costs no memory until it is written
        self.clear()

    def clear(self) -> None:
        self._encoder.reset()
        self._encoder.encode(pa.array([RESERVED]))
        self.slices = Slices(self._by)
        self._tokens = self._others = self._dropped = 0
        self._pieces: list[tuple[np.ndarray, ...]] = []

    def __bool__(self) -> bool:
        return bool(self._pieces)

    @property
    def nbytes(self) -> int:
        """Memory that counting will take."""
        text = (self._rules.order + 14) * self._tokens + 24 * self._others
        return text + 2 * self._encoder.lexicon.nbytes + 200 * len(self.slices)

    def add(self, batch: pa.RecordBatch) -> None:
        rules, texts = self._rules, batch.column("text")
        self._splits_words = rules.tokenizer.needs_spaces and not texts.type.num_fields
        tokens = self._encoder.encode(texts, sentences=True)
        sentences, documents, rows = tokens.sentences, tokens.documents, np.arange(len(batch))
        if rules.passage_tokens:
            documents, _, rows = cut_passages(documents, rows, rules.passage_tokens)
        counted = np.ones(len(batch), bool)
        if "is_test" in batch.schema.names:
            counted = ~batch.column("is_test").to_numpy(zero_copy_only=False)
        if rules.padded:
            documents = documents + rules.order * np.searchsorted(sentences, documents)
            sentences = sentences + rules.order * np.arange(len(sentences))

        start, self._tokens = self._tokens, self._tokens + int(documents[-1])
        self._ids = at_least(self._ids, self._tokens)
        if rules.padded:
            pad_sentences(tokens.ids, tokens.sentences, rules.order, self._ids[start:])
        else:
            self._ids[start : self._tokens] = tokens.ids
        slices = self.slices.ids(batch).astype(np.int32)
        ends = sentences[1:] + start, documents[1:] + start
        self._pieces.append((*ends, counted[rows], slices[rows]))
        self._dropped += tokens.dropped
        self._others += len(sentences) + 2 * len(rows)

    def counts(self, buckets: int) -> Iterator[tuple[int, Grams]]:
        """Each bucket's distinct n-grams, with the values that `Rules` describes."""
        rules, order, words = self._rules, self._rules.order, self._encoder.lexicon.words()
        ids, (sentences, documents, counted, slices) = self._ids[: self._tokens], self._joined()
        if (names := self._names(words)) is not None:
            rename(ids := ids.copy(), names)
        sentences, documents = np.r_[0, sentences], np.r_[0, documents]
        hashes = hash_words(*spelling(words))
        witnesses = witnesses_of(ids, documents, hashes, rules.witness_bits)
        for bucket, keys, edges in deal_windows(ids, sentences, documents, hashes, order, buckets):
            owners = keys[:, order]
            if self._by:
                owners = owners.copy()
                keys[:, order] = slices.take(owners)
            keyed = Grams(words, keys, {}, Runs.by_pair(order, edges))
            distinct, rows = keyed.summed(last=order + bool(self._by))
            tf, df, latest, test = tally(rows, owners, counted, len(distinct))
            rename(latest, witnesses)
            values = {"tf": tf, "df": df, "witness": latest}
            if rules.padded:
                values |= {"witness": latest * (tf > 0), "test": test}
                for shorter in range(2, order):
                    _, suffixes = distinct.summed(order - shorter, order)
                    values[f"df{shorter}"] = share_documents(rows, owners, counted, suffixes)
            if self._by:
                values["slice"] = distinct.ids[:, -1]
                distinct = Grams(words, distinct.ids[:, :-1].copy(), {})
            yield bucket, distinct.with_values(**values)

    def tallies(self) -> Grams:
        """`tally`, `tf` and `slice` of the documents that are not test text."""
        ids, (_, documents, counted, slices) = self._ids[: self._tokens], self._joined()
        totals = np.zeros((len(self.slices), len(Tally)), np.int64)
        lengths = np.diff(documents, prepend=0)
        for kind, found in ((Tally.DOCUMENTS, lengths > 0), (Tally.EMPTY_DOCUMENTS, lengths == 0)):
            totals[:, kind] = sum_by(slices, found & counted, len(totals))
        totals[0, Tally.DROPPED_TOKENS] = self._dropped
        if self._splits_words:
            excess = unsplit_excess(self._encoder.lexicon.words())[len(MARKERS) :]
            tokens = sum_by(ids, np.ones(len(ids), bool), len(excess) + len(MARKERS))
            totals[0, Tally.UNSPLIT_EXCESS] = excess @ tokens[len(MARKERS) :]
        return tally_table(totals)

    def _joined(self) -> tuple[np.ndarray, ...]:
        if len(self._pieces) > 1:
            self._pieces = [tuple(map(np.concatenate, zip(*self._pieces, strict=True)))]
        return self._pieces[0]

    def _names(self, words: pa.Array) -> np.ndarray | None:
        """The id under which each word is counted, if not its own."""
        rules = self._rules
        if rules.vocabulary is None and not rules.unknown:
            return None
        unknown = pc.is_in(words, pa.array(rules.unknown, words.type))
        if rules.vocabulary is not None:
            unknown = pc.or_(unknown, pc.invert(pc.is_in(words, rules.vocabulary)))
        own = np.arange(len(words), dtype=np.int32)
        names = np.where(unknown.to_numpy(zero_copy_only=False), np.int32(UNKNOWN_ID), own)
        if rules.padded:  # by now, all markers are boundaries
            names[: len(MARKERS)] = own[: len(MARKERS)]
        return names
