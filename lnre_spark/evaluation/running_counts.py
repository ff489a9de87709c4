"""Exact counts of a sample, read up to one size after another."""

from __future__ import annotations

import numpy as np

from lnre_spark.evaluation.pool import Pool
from lnre_spark.stats.frequency.spectra import Spectra
from lnre_spark.text.compiled import kernel

QUANTITIES = ("types", "hapaxes", "document_hapaxes", "oov_rate")
_TF, _DF, _LAST_DOCUMENT = range(3)  # the columns of the counts; documents are numbered from 1


class RunningCounts:
    """The counts of `documents` of a pool, taken in that order."""

    def __init__(self, pool: Pool, documents: np.ndarray) -> None:
        self._pool, self._documents = pool, documents
        self._starts = pool.offsets[documents]
        self._edges = np.r_[0, np.cumsum(pool.lengths(documents))]
        self._counts = np.zeros((pool.id_limit, 3), np.int32)
        self._totals = np.zeros(len(QUANTITIES), np.int64)
        self._tokens = 0

    def read_to(self, sizes: np.ndarray) -> dict[str, np.ndarray]:
        """The `QUANTITIES` at ascending `sizes`, which may end inside a document.

        The OOV rate is that of each document, given all the others.
        """
        rows = []
        for size in sizes:
            if not self._tokens <= size <= self._edges[-1]:
                raise ValueError(f"{size} is not from {self._tokens} to {self._edges[-1]} tokens")
            span = self._starts, self._edges, self._tokens, int(size)
            self._totals += _count(self._pool.ids, *span, self._counts)
            self._tokens = int(size)
            rows.append(self._totals / [1, 1, 1, size])  # the tokens of document hapaxes are OOV
        return dict(zip(QUANTITIES, np.transpose(rows), strict=True))

    def spectra(self) -> Spectra:
        """Of what has been read."""
        tf, df, last = self._counts[self._counts[:, _TF] > 0].T
        return Spectra.from_counts(
            tf,
            df,
            self._pool.hashes[self._documents[last - 1]],
            documents=np.searchsorted(self._edges, self._tokens),
            coded_hapaxes=(self._counts[self._pool.codes, _DF] == 1).sum(),
            order=self._pool.order,
        )


@kernel
def _count(
    ids: np.ndarray, starts: np.ndarray, edges: np.ndarray, begin: int, end: int, counts: np.ndarray
) -> tuple[int, int, int, int]:
    """Add the sample's tokens `begin` to `end` to `counts`; return the change in the totals."""
    types = hapaxes = document_hapaxes = their_tokens = 0
    for document in range(np.searchsorted(edges, begin, "right") - 1, np.searchsorted(edges, end)):
        shift = starts[document] - edges[document]
        for position in range(max(begin, edges[document]), min(end, edges[document + 1])):
            word = ids[position + shift]
            tf, df = counts[word, _TF], counts[word, _DF]
            is_new_here = counts[word, _LAST_DOCUMENT] != document + 1
            counts[word, _TF] = tf + 1
            counts[word, _DF] = df + 1 if is_new_here else df
            counts[word, _LAST_DOCUMENT] = document + 1
            if df > 1:  # words in several documents change no total
                continue
            if tf == 0:
                types += 1
                hapaxes += 1
                document_hapaxes += 1
            elif tf == 1:
                hapaxes -= 1
            if df == 1 and is_new_here:
                document_hapaxes -= 1
                their_tokens -= tf
            else:
                their_tokens += 1
    return types, hapaxes, document_hapaxes, their_tokens
