"""Exact counts of a sample, read up to one size after another."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lnre_spark.evaluation.pool import Pool
from lnre_spark.stats.frequency.spectra import HAPAX_BUCKETS, Spectra
from lnre_spark.text.compiled import kernel

QUANTITIES = ("types", "hapaxes", "document_hapaxes", "oov_rate")
_TF, _DF, _LAST_DOCUMENT = range(3)  # the columns of the counts; documents are numbered from 1


class Classes(NamedTuple):
    """What spectra are made of. The `table` has the first arguments of `Spectra.from_classes`."""

    table: np.ndarray
    coded_hapaxes: int
    documents: int
    order: int


class RunningCounts:
    """The counts of `documents` of a pool, taken in that order."""

    def __init__(self, pool: Pool, documents: np.ndarray) -> None:
        self._pool, self._documents = pool, documents
        self._edges = np.r_[0, np.cumsum(pool.lengths(documents))]
        self._starts = pool.held_offsets[documents]
        self._held_edges = np.r_[0, np.cumsum(pool.held_offsets[documents + 1] - self._starts)]
        self._counts = np.zeros((pool.id_limit, 3), np.int32)
        self._totals = np.zeros(len(QUANTITIES), np.int64)
        self._tokens = self._held_tokens = 0

    def read_to(self, sizes: np.ndarray) -> dict[str, np.ndarray]:
        """The `QUANTITIES` at ascending `sizes`, which may end inside a document."""
        return quantities(self.totals_at(sizes), sizes)

    def totals_at(self, sizes: np.ndarray) -> np.ndarray:
        """The same, as whole numbers that add up over the shares of a vocabulary."""
        rows = []
        for size in map(int, sizes):
            if not self._tokens <= size <= self._edges[-1]:
                raise ValueError(f"{size} is not from {self._tokens} to {self._edges[-1]} tokens")
            held = self._held_among(size)
            span = self._starts, self._held_edges, self._held_tokens, held
            self._totals += _count(self._pool.ids, *span, self._counts)
            self._tokens, self._held_tokens = size, held
            rows.append(self._totals.copy())
        return np.array(rows)

    def spectra(self) -> Spectra:
        """Of what has been read."""
        return spectra_of([self.classes()])

    def classes(self) -> Classes:
        seen = np.flatnonzero(self._counts[:, _TF])
        tf, df, last = self._counts[seen].T
        buckets = np.where(df == 1, self._pool.hashes[self._documents[last - 1]], 0) % HAPAX_BUCKETS
        shape = tf.max(initial=0) + 1, df.max(initial=0) + 1, HAPAX_BUCKETS
        keys, types = np.unique(np.ravel_multi_index((tf, df, buckets), shape), return_counts=True)
        return Classes(
            np.array([*np.unravel_index(keys, shape), types], np.int32),
            self._pool.codes_among(seen[df == 1]),
            int(np.searchsorted(self._edges, self._tokens)),
            self._pool.order,
        )

    def _held_among(self, size: int) -> int:
        """How many of the first `size` tokens the pool holds."""
        last = max(int(np.searchsorted(self._edges, size)) - 1, 0)
        end = self._pool.offsets[self._documents[[last]]] + size - self._edges[last]
        return int(self._held_edges[last] + self._pool.held_before(end)[0] - self._starts[last])


def quantities(totals: np.ndarray, sizes: np.ndarray) -> dict[str, np.ndarray]:
    """The OOV rate is that of each document, given all the others."""
    found = dict(zip(QUANTITIES, totals.T.astype(float), strict=True))
    found["oov_rate"] /= sizes  # the tokens of document hapaxes are OOV
    return found


def spectra_of(shares: Sequence[Classes]) -> Spectra:
    return Spectra.from_classes(
        *np.hstack([each.table for each in shares]),
        coded_hapaxes=sum(each.coded_hapaxes for each in shares),
        documents=shares[0].documents,
        order=shares[0].order,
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
