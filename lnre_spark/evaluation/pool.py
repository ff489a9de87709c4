"""The documents that samples are taken from, as ids of words or n-grams."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lnre_spark.evaluation.runs import Run
from lnre_spark.stats.frequency.spectra import CODE

_NGRAMS_AT_ONCE = 4_000_000
_NO_NGRAM = -1


class Outline(NamedTuple):
    """What it takes to choose samples: an entry per document, but no text."""

    lengths: np.ndarray
    hashes: np.ndarray
    days: np.ndarray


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

    def outline(self) -> Outline:
        return Outline(np.diff(self.offsets), self.hashes, self.days)


def outline_of(runs: Iterable[Run], order: int) -> Outline:
    """Of the documents that have an n-gram of this `order`."""
    columns = zip(*((run.ngram_counts(order), run.hashes, run.days) for run in runs), strict=True)
    lengths, hashes, days = map(np.concatenate, columns)
    return Outline(lengths[lengths > 0], hashes[lengths > 0], days[lengths > 0])


def pool_of(given: Iterable[Run], order: int = 1) -> Pool:
    """Join runs under common ids, which stand for n-grams if `order` is above 1."""
    runs = list(given)
    lengths, hashes, days = outline_of(runs, order)
    offsets = np.r_[0, np.cumsum(lengths, dtype=np.int64)]
    sentence_ends = np.cumsum(np.concatenate([run.sentence_lengths for run in runs]))
    words, ids = _under_common_ids(runs)
    if order == 1:
        codes = np.flatnonzero(pc.match_substring_regex(words, CODE))
        return Pool(ids, offsets, hashes, days, len(words), order, codes)
    ids, id_limit = _ngrams(ids, sentence_ends, len(words), order)
    return Pool(ids[ids != _NO_NGRAM], offsets, hashes, days, id_limit, order)


def _under_common_ids(runs: list[Run]) -> tuple[pa.Array, np.ndarray]:
    """The distinct words, and all tokens. `runs` is emptied, so that no token is held twice."""
    common = pa.concat_arrays([run.words for run in runs]).dictionary_encode()
    new_ids = common.indices.to_numpy()
    ids = np.empty(sum(len(run.ids) for run in runs), np.int32)
    start = 0
    while runs:
        run = runs.pop(0)
        ids[start : start + len(run.ids)] = new_ids[run.ids]
        start += len(run.ids)
        new_ids = new_ids[len(run.words) :]
    return common.dictionary, ids


def _ngrams(
    words: np.ndarray, sentence_ends: np.ndarray, word_limit: int, order: int
) -> tuple[np.ndarray, int]:
    """The id of the n-gram that starts at each position, if any; and how many ids there are.

    They are numbered exactly: each is a pair of a shorter one and a word.
    """
    ids, limit = words.copy(), word_limit
    sentence_starts = np.r_[0, sentence_ends[:-1]]
    # Numbering takes much memory, so it is done in rounds, each for some first words.
    rounds = math.ceil(len(words) / _NGRAMS_AT_ONCE)
    round_of = np.empty(len(words), np.uint8)
    np.remainder(words, rounds, out=round_of, casting="unsafe")
    for length in range(2, order + 1):
        ids[np.maximum(sentence_ends - length + 1, sentence_starts)] = _NO_NGRAM
        limit = 0
        for number in range(rounds):
            starts = np.flatnonzero(round_of == number)
            starts = starts[ids[starts] != _NO_NGRAM]
            pairs = ids[starts].astype(np.int64) * word_limit + words[starts + length - 1]
            numbered = pa.array(pairs).dictionary_encode()
            ids[starts] = limit + numbered.indices.to_numpy()
            limit += len(numbered.dictionary)
    return ids, limit
