"""Token and document frequencies of the n-grams in one task's batches."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lnre_spark.text.counting import tally_table
from lnre_spark.text.encoder import Encoder, pieces
from lnre_spark.text.ngrams.grams import Grams, Runs, bucket_runs, sum_by
from lnre_spark.text.ngrams.markers import MARKERS, RESERVED, UNKNOWN_ID
from lnre_spark.text.ngrams.rows import rename
from lnre_spark.text.ngrams.rules import Rules
from lnre_spark.text.ngrams.spellings import hash_words, spelling
from lnre_spark.text.ngrams.windows import deal_windows, share_documents, tally
from lnre_spark.text.passages import cut_passages
from lnre_spark.text.scripts import unsplit_excess
from lnre_spark.text.slices import Slices
from lnre_spark.text.tally import Tally

MEMORY_BOUND = 352 << 20


def count_ngrams(
    batches: Iterable[pa.RecordBatch],
    rules: Rules,
    by: Sequence[str] = (),
    memory_bound: int = MEMORY_BOUND,
) -> Iterator[Stretch]:
    """The text in stretches that fit in memory, whose counts add up.

    `batches` have a row per document: `text`, `document_hash`, the columns in `by` and, where
    `rules.padded`, `is_test`.
    """
    stretch = Stretch(rules, by)
    for batch in batches:
        for piece in pieces(batch):
            stretch.add(piece)
            if stretch.nbytes > memory_bound:
                yield stretch
                stretch.clear()
    if stretch.tokens_and_documents:
        yield stretch


class Stretch:
    """Documents held as word ids until their n-grams are counted, a bucket at a time."""

    def __init__(self, rules: Rules, by: Sequence[str]) -> None:
        self._rules, self._by = rules, by
        self._encoder = Encoder(rules.tokenizer)
        self.clear()

    def clear(self) -> None:
        self._encoder.reset()
        self._encoder.encode(pa.array([MARKERS]))
        self.slices = Slices(self._by)
        self.tokens_and_documents = self._tokens = self._dropped = 0
        self._pieces: list[tuple[np.ndarray, ...]] = []

    @property
    def nbytes(self) -> int:
        """Memory that counting will take."""
        windows = (4 * self._rules.order + 16) * self.tokens_and_documents
        return windows + 2 * self._encoder.lexicon.nbytes + 200 * len(self.slices)

    def add(self, batch: pa.RecordBatch) -> None:
        texts = batch.column("text")
        self._splits_words = self._rules.tokenizer.name == "words" and not texts.type.num_fields
        tokens = self._encoder.encode(texts, sentences=True)
        offsets, rows = tokens.documents, np.arange(len(batch))
        hashes = batch.column("document_hash").to_numpy()
        if self._rules.passage_tokens:
            offsets, hashes, rows = cut_passages(offsets, hashes, self._rules.passage_tokens)
        counted = np.ones(len(batch), bool)
        if self._rules.padded:
            counted = ~batch.column("is_test").to_numpy(zero_copy_only=False)
        ends = tokens.sentences[1:] + self._tokens, offsets[1:] + self._tokens
        slices = self.slices.ids(batch).astype(np.int32)
        self._pieces.append((tokens.ids.copy(), *ends, hashes, counted[rows], slices[rows]))
        self._tokens += len(tokens.ids)
        self._dropped += tokens.dropped
        self.tokens_and_documents += len(tokens.ids) + len(tokens.sentences) + 2 * len(rows)

    def counts(self, buckets: int) -> Iterator[tuple[int, Grams]]:
        """Each bucket's distinct n-grams, with the values that `Rules` describes."""
        rules, words = self._rules, self._encoder.lexicon.words()
        ids, sentences, documents, hashes, counted, slices = self._joined()
        if (names := self._names(words)) is not None:
            rename(ids := ids.copy(), names)
        text = ids, np.r_[0, sentences], np.r_[0, documents], hash_words(*spelling(words))
        order = rules.order
        windows, starts = deal_windows(*text, rules.padded, order, buckets)

        witnesses = (hashes & (1 << rules.witness_bits) - 1).astype(np.int32)
        for bucket, edges in bucket_runs(starts):
            keys = windows[edges[0] : edges[-1]]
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
        ids, _, documents, _, counted, slices = self._joined()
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
        if not rules.padded and rules.vocabulary is None:
            return None
        unknown = pc.is_in(words, pa.array([*RESERVED, *rules.unknown], words.type))
        if rules.vocabulary is not None:
            unknown = pc.or_(unknown, pc.invert(pc.is_in(words, rules.vocabulary)))
        own = np.arange(len(words), dtype=np.int32)
        return np.where(unknown.to_numpy(zero_copy_only=False), np.int32(UNKNOWN_ID), own)
