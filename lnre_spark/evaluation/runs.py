"""Runs of tokenized documents: made from text, and sent between tasks as tables. No Spark."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from lnre_spark.text.encoder import Encoder, Tokens, pieces
from lnre_spark.text.tables.grams import Grams
from lnre_spark.text.tokenizer import Tokenizer

_RUN_TOKENS = 2_000_000
_STARTS_SENTENCE, _STARTS_DOCUMENT = 1, 2


@dataclass(frozen=True, eq=False)
class Run:
    """Some documents, none of them empty, with a word list of their own."""

    words: pa.LargeStringArray
    ids: np.ndarray  # a token's place in `words`
    sentence_lengths: np.ndarray
    lengths: np.ndarray  # of each document, like `hashes` and `days`
    hashes: np.ndarray
    days: np.ndarray

    @classmethod
    def of_table(cls, table: Grams) -> Run:
        """The inverse of `table`."""
        sentences = np.flatnonzero(table["starts"])
        documents = sentences[table["starts"][sentences] == _STARTS_DOCUMENT]
        return cls(
            words=table.words,
            ids=table.ids[:, 0],
            sentence_lengths=np.diff(sentences, append=len(table)).astype(np.int32),
            lengths=np.diff(documents, append=len(table)).astype(np.int32),
            hashes=table["hash"][documents],
            days=table["day"][documents],
        )

    def table(self) -> Grams:
        """A row per token. A document's hash and day stand in its first row; zeros pack well."""
        tokens, first_rows = len(self.ids), _starts(self.lengths)
        starts, hashes, days = (np.zeros(tokens, kind) for kind in (np.int32, np.int64, np.int32))
        starts[_starts(self.sentence_lengths)] = _STARTS_SENTENCE
        starts[first_rows] = _STARTS_DOCUMENT
        hashes[first_rows], days[first_rows] = self.hashes, self.days
        return Grams(self.words, self.ids[:, None], {"starts": starts, "hash": hashes, "day": days})

    def where(self, kept: np.ndarray) -> Run:
        """The documents that the mask `kept` marks."""
        kept_tokens = np.repeat(kept, self.lengths)
        return Run(
            words=self.words,
            ids=self.ids[kept_tokens],
            sentence_lengths=self.sentence_lengths[kept_tokens[_starts(self.sentence_lengths)]],
            lengths=self.lengths[kept],
            hashes=self.hashes[kept],
            days=self.days[kept],
        )

    def ngram_counts(self, order: int) -> np.ndarray:
        """How many n-grams each document has."""
        in_sentence = np.maximum(self.sentence_lengths - order + 1, 0)
        first_sentences = np.searchsorted(_starts(self.sentence_lengths), _starts(self.lengths))
        return np.add.reduceat(in_sentence, first_sentences).astype(np.int32)


def encode_runs(
    batches: Iterable[pa.RecordBatch], tokenizer: Tokenizer, order: int
) -> Iterator[Run]:
    """Tokenize rows of `text`, `hash` and `day`. For words, a document is a single sentence."""
    encoder = Encoder(tokenizer)
    parts: list[tuple[Tokens, pa.RecordBatch]] = []
    tokens = 0
    for batch in batches:
        for piece in pieces(batch):
            encoded = encoder.encode(piece.column("text"), sentences=order > 1)
            parts.append((encoded, piece.select(["hash", "day"])))
            tokens += len(encoded.ids)
            if tokens >= _RUN_TOKENS:
                yield _joined(encoder.lexicon.words(), parts)
                encoder, parts, tokens = Encoder(tokenizer), [], 0
    if tokens:
        yield _joined(encoder.lexicon.words(), parts)


def _joined(words: pa.LargeStringArray, parts: list[tuple[Tokens, pa.RecordBatch]]) -> Run:
    lengths = np.concatenate([np.diff(tokens.documents) for tokens, _ in parts])
    rows = pa.Table.from_batches([rows for _, rows in parts]).filter(lengths > 0)
    return Run(
        words=words,
        ids=np.concatenate([tokens.ids for tokens, _ in parts]),
        sentence_lengths=np.concatenate([np.diff(tokens.sentences) for tokens, _ in parts]),
        lengths=lengths[lengths > 0],
        hashes=rows["hash"].to_numpy(),
        days=rows["day"].to_numpy(),
    )


def _starts(lengths: np.ndarray) -> np.ndarray:
    return np.cumsum(lengths) - lengths
