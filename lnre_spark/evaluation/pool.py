"""The documents that samples are taken from, as ids of words or n-grams."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lnre_spark.evaluation.runs import PLACE, Outline, Run
from lnre_spark.stats.frequency.spectra import CODE
from lnre_spark.text.counting.classes import with_digits
from lnre_spark.text.strings import spelling
from lnre_spark.text.tables.blocks import from_blocks, rows_and_key


@dataclass(frozen=True, eq=False)
class Pool:
    """Document i has the tokens at the places from `offsets[i]` up to `offsets[i + 1]`.

    `ids` are those of all tokens. Or the pool holds one share of the vocabulary, so that it fits
    in a task: then they are those at the ascending `places`.
    """

    ids: np.ndarray
    offsets: np.ndarray
    hashes: np.ndarray
    days: np.ndarray
    id_limit: int  # no id reaches it
    order: int = 1
    words: pa.Array | None = None  # that the ids stand for, if they are single words
    places: np.ndarray | None = None

    def lengths(self, documents: np.ndarray) -> np.ndarray:
        return self.offsets[documents + 1] - self.offsets[documents]

    def outline(self) -> Outline:
        return Outline(np.diff(self.offsets), self.hashes, self.days)

    def held_before(self, places: np.ndarray) -> np.ndarray:
        """How many of the `ids` come before each of these places."""
        if self.places is None:
            return places
        return np.searchsorted(self.places, places.astype(self.places.dtype))

    @cached_property
    def held_offsets(self) -> np.ndarray:
        """Where each document starts in the `ids`."""
        return self.held_before(self.offsets)

    def codes_among(self, ids: np.ndarray) -> int:
        """How many of these words match `CODE`."""
        if self.words is None:
            return 0
        doubtful = self.words.take(ids[with_digits(*spelling(self.words), ids.astype(np.int32))])
        return pc.sum(pc.match_substring_regex(doubtful, CODE), min_count=0).as_py()


def pool_of(runs: Iterable[Run], order: int = 1) -> Pool:
    """Join runs under common ids, which stand for n-grams if `order` is above 1."""
    outlines, blocks = zip(*runs, strict=True)
    starts = np.cumsum([0, *(each.lengths.sum() for each in outlines)])[:-1]
    rows = [rows_and_key(block)[0] if block else 0 for block in blocks]
    lengths, hashes, days = Outline.joined(outlines)
    offsets = np.r_[0, np.cumsum(lengths, dtype=np.int64)]
    if not sum(rows):
        nothing = np.zeros(0, np.int32)
        return Pool(nothing, offsets, hashes, days, 0, order, places=nothing)

    table = from_blocks({"": [block for block in blocks if block]})[""]
    del outlines, blocks
    places = table[PLACE] + np.repeat(starts, rows) if table.values else None
    if order == 1:
        ids, words = table.ids.ravel(), table.words
        return Pool(ids, offsets, hashes, days, len(words), order, words, places)
    distinct, ids = table.with_values().summed()
    return Pool(ids, offsets, hashes, days, len(distinct), order, places=places)
