"""A shard: some of the words, chosen by their hash, with their counts in every cell."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from lnre_spark.text.ngrams.markers import RESERVED
from lnre_spark.text.tally import Tally
from lnre_spark.vocabulary.blocks import Arrays, joined, narrow

TALLIES, SPECTRA = -1, -2  # the keys of the blocks that go to the driver
_ROWS_AT_ONCE = 1 << 19
_NO_LINE = r"^$|^[ \x{feff}]| $|[\t\n\r\x00]"  # ready tokens can be anything


@dataclass(frozen=True, eq=False)
class Shard:
    """`tf` and `df` have a row per word, in code point order, and a column per cell."""

    words: pa.Array
    tf: sparse.csr_matrix
    df: sparse.csr_matrix

    @classmethod
    def of(cls, block: Arrays, codes: np.ndarray) -> Shard:
        """From a block of `merged`, given the codes of all cells."""
        columns = np.array(np.searchsorted(codes, block["cells"]), np.int32)[block["cell"]]
        shape = len(block["words"]), len(codes)
        tf, df = (
            sparse.csr_matrix((block[name].astype(float), columns, block["starts"]), shape)
            for name in ("tf", "df")
        )
        return cls(block["words"], tf, df)

    def __len__(self) -> int:
        return len(self.words)

    def take(self, rows: np.ndarray) -> Shard:
        return Shard(self.words.take(rows), self.tf[rows], self.df[rows])

    @cached_property
    def listable(self) -> np.ndarray:
        """False for the markers of language models, and for words that no line can hold."""
        return _listable(self.words)


def _listable(words: pa.Array) -> np.ndarray:
    markers = pc.is_in(words, pa.array(RESERVED, words.type))
    return ~pc.or_(markers, pc.match_substring_regex(words, _NO_LINE)).to_numpy(False)


def places(order: np.ndarray) -> np.ndarray:
    """Where each row stands in `order`: its `argsort`, without sorting."""
    found = np.empty(len(order), np.int32)
    found[order] = np.arange(len(order), dtype=np.int32)
    return found


def summed(
    counts: sparse.csr_matrix, parts: np.ndarray, width: int, weights: np.ndarray | None = None
) -> sparse.csr_matrix:
    """Add the columns of cells up into `width` parts. A cell whose part is -1 is left out."""
    cells = np.flatnonzero(parts >= 0)
    values = np.ones(len(cells)) if weights is None else weights[cells]
    return counts @ sparse.csr_matrix((values, (cells, parts[cells])), (len(parts), width))


def dealt(batches: Iterable[pa.RecordBatch], shards: int) -> Iterator[tuple[int, Arrays]]:
    """Partial counts by `cell`, as a block for each shard and one for the `TALLIES`."""
    waiting: list[pa.RecordBatch] = []
    rows = 0
    for batch in batches:
        waiting.append(batch)
        if (rows := rows + len(batch)) >= _ROWS_AT_ONCE:
            yield from _dealt(pa.Table.from_batches(waiting), shards)
            waiting, rows = [], 0
    if rows:
        yield from _dealt(pa.Table.from_batches(waiting), shards)


def _dealt(rows: pa.Table, shards: int) -> Iterator[tuple[int, Arrays]]:
    yield TALLIES, _tallies(rows)
    words = rows["word"].cast(pa.large_string()).combine_chunks().dictionary_encode()
    homes = pd.util.hash_array(words.dictionary.to_numpy(False), categorize=False) % shards
    homes = narrow(np.r_[homes.astype(np.int64), shards])  # the last is for rows without a word
    members = _rows_by(homes, shards)
    numbers = np.zeros(len(homes), np.int32)
    for each in members:
        numbers[each] = np.arange(len(each))

    word = words.indices.fill_null(len(homes) - 1).to_numpy()
    columns = {name: rows[name].to_numpy() for name in ("cell", "tf", "df")}
    columns["word"] = numbers[word]
    for shard, chosen in enumerate(_rows_by(homes[word], shards)):
        if len(chosen):
            block = {name: narrow(values[chosen]) for name, values in columns.items()}
            yield shard, {"words": words.dictionary.take(members[shard]), **block}


def _rows_by(homes: np.ndarray, shards: int) -> list[np.ndarray]:
    ends = np.bincount(homes, minlength=shards).cumsum()[:shards]
    return np.split(np.argsort(homes, kind="stable"), ends)[:shards]


def _tallies(rows: pa.Table) -> Arrays:
    sums = rows.group_by(["cell", "tally"]).aggregate([("tf", "sum")])
    names = {"cell": "cell", "tally": "tally", "tf": "tf_sum"}
    return {name: sums[column].to_numpy() for name, column in names.items()}


def merged(key: int, blocks: list[Arrays]) -> Arrays:
    """All that `dealt` gave for one key, added up."""
    if key == TALLIES:
        return _tallies(pa.table({name: joined(blocks, name) for name in blocks[0]}))
    encoded = joined(blocks, "words").dictionary_encode()
    order = pc.sort_indices(encoded.dictionary).to_numpy()
    ends = np.cumsum([len(block["words"]) for block in blocks])
    own_rows = np.split(places(order)[encoded.indices.to_numpy()], ends[:-1])
    rows = np.concatenate([own[each["word"]] for own, each in zip(own_rows, blocks, strict=True)])
    columns, cells = pd.factorize(joined(blocks, "cell").astype(np.int64), sort=True)
    shape = len(order), len(cells)
    tf, df = (
        sparse.csr_matrix((joined(blocks, name).astype(np.int64), (rows, columns)), shape)
        for name in ("tf", "df")
    )
    counts = {"cell": narrow(tf.indices), "tf": narrow(tf.data), "df": narrow(df.data)}
    return {"words": encoded.dictionary.take(order), "cells": cells, "starts": tf.indptr, **counts}


def spectrum(block: Arrays, training_end: int, corpus_end: int) -> Arrays:
    """A merged block's training spectrum and number of types, given where those cells end."""
    codes, starts = block["cells"][block["cell"]], block["starts"][:-1]
    tf = np.add.reduceat(block["tf"] * (codes < training_end), starts, dtype=np.int64)
    values, words = np.unique(tf[(tf > 0) & _listable(block["words"])], return_counts=True)
    types = np.count_nonzero(codes[starts] < corpus_end)
    return {"tf": values, "words": words, "types": np.array([types])}


def cell_sizes(tallies: Arrays) -> pd.DataFrame:
    """By the code of each cell, a column for each kind of `Tally`."""
    sums = pd.DataFrame(tallies).pivot(index="cell", columns="tally", values="tf")
    return sums.reindex(columns=[kind.value for kind in Tally]).fillna(0).astype(np.int64)
