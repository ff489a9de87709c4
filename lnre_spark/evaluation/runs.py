"""Runs of tokenized documents, which travel between tasks. No Spark."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from lnre_spark.text.encoder import Encoder, pieces
from lnre_spark.text.strings import spelling
from lnre_spark.text.tables.blocks import from_block, to_block
from lnre_spark.text.tables.dealing import runs_of
from lnre_spark.text.tables.grams import Grams
from lnre_spark.text.tables.spellings import hash_words
from lnre_spark.text.tokenizer import Tokenizer

PLACE = "place"
_RUN_WORDS = 2_000_000


class Outline(NamedTuple):
    """What it takes to choose samples: an entry per document, but no text. None is empty."""

    lengths: np.ndarray
    hashes: np.ndarray
    days: np.ndarray

    @classmethod
    def joined(cls, outlines: Iterable[Outline]) -> Outline:
        return cls(*map(np.concatenate, zip(*outlines, strict=True)))

    def where(self, kept: np.ndarray) -> Outline:
        return Outline(*(column[kept] for column in self))


class Run(NamedTuple):
    """Some documents, and a block with a row for each of their words or n-grams, in order.

    A run for one share of the vocabulary has only that share's rows, each with its `PLACE` among
    all rows. Without any, its block is empty.
    """

    outline: Outline
    block: bytes

    def dealt(self, choices: Iterable[np.ndarray], shares: int) -> Iterator[list[Run]]:
        """For each mask of documents, their run for each share; or none if it is empty."""
        table, lengths = from_block(self.block), self.outline.lengths
        starts = np.cumsum(lengths) - lengths
        if shares > 1:
            hashes = hash_words(*spelling(table.words))
            share_of_row = runs_of(hashes, table.ids, 0, table.order, shares, 1)
        for chosen in choices:
            outline = self.outline.where(chosen)
            rows = ranges(starts[chosen], outline.lengths)
            if not len(rows):
                yield []
            elif shares == 1:
                yield [Run(outline, to_block(table.take(rows)))]
            else:
                placed = table.take(rows).with_values(**{PLACE: np.arange(len(rows), dtype="i4")})
                blocks = {n: to_block(own) for n, own in placed.split(share_of_row[rows])}
                yield [Run(outline, blocks.get(share, b"")) for share in range(shares)]


def encode_runs(
    batches: Iterable[pa.RecordBatch], tokenizer: Tokenizer, order: int
) -> Iterator[Run]:
    """Tokenize rows of `text`, `hash` and `day`, and keep those that have an n-gram."""
    encoder, words = Encoder(tokenizer), 0
    outlines: list[Outline] = []
    ngrams: list[np.ndarray] = []

    def run() -> Run:
        table = Grams(encoder.lexicon.words(), np.concatenate(ngrams), {})
        return Run(Outline.joined(outlines), to_block(table))

    for batch in batches:
        for piece in pieces(batch):
            tokens = encoder.encode(piece.column("text"), sentences=order > 1)
            ids, lengths = tokens.ids[:, None].copy(), np.diff(tokens.documents)
            if order > 1:
                in_sentence = np.maximum(np.diff(tokens.sentences) - order + 1, 0)
                firsts = ranges(tokens.sentences[:-1], in_sentence)
                ids = tokens.ids[firsts[:, None] + np.arange(order)]
                lengths = np.diff(np.searchsorted(firsts, tokens.documents))
            labels = (piece.column(name).to_numpy() for name in ("hash", "day"))
            outlines.append(Outline(lengths.astype(np.int32), *labels).where(lengths > 0))
            ngrams.append(ids)
            words += ids.size
            if words >= _RUN_WORDS:
                yield run()
                encoder, words, outlines, ngrams = Encoder(tokenizer), 0, [], []
    if words:
        yield run()


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The numbers from each start on, as many as its length."""
    before = np.cumsum(lengths) - lengths
    return np.repeat(starts - before, lengths) + np.arange(lengths.sum())
