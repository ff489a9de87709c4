"""The words of one partition, with their counts in every slice.

Kernels are imported late: the driver needs none.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from lnre_spark.text.tables.blocks import Block
from lnre_spark.text.tables.grams import Grams
from lnre_spark.text.tables.markers import RESERVED
from lnre_spark.vocabulary.sorting import alphabetical, places

_NO_LINE = r"^$|^[ \x{feff}]| $|[\t\n\r\x00]"  # ready tokens can be anything


class Scores(NamedTuple):
    """The numbers of some words, in any order, and a value above zero for each."""

    words: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, every_word: np.ndarray) -> Scores:
        words = np.flatnonzero(every_word > 0)
        return cls(words, every_word[words])

    def where(self, chosen: np.ndarray) -> Scores:
        return Scores(self.words[chosen], self.values[chosen])

    def best(self, count: int) -> Scores:
        """Unordered. Of equal values, the words that come first."""
        if len(self.words) <= count:
            return self
        edge = np.partition(self.values, -count)[-count]
        above, tied = np.flatnonzero(self.values > edge), np.flatnonzero(self.values == edge)
        tied = tied[np.argsort(self.words[tied], kind="stable")]
        return self.where(np.concatenate([above, tied])[:count])


@dataclass(frozen=True, eq=False)
class WordCounts:
    """`tf` and `df` have a row per word, and a column per slice. Words are in code point order.

    Attributes
    ----------
    arrays
        Those of `arranged`.
    codes
        Of all slices, ascending.
    """

    partition: int
    arrays: Mapping[str, np.ndarray]
    codes: np.ndarray

    @classmethod
    def from_block(cls, partition: int, block: Block, codes: np.ndarray) -> WordCounts:
        row = pa.ipc.open_stream(block).read_next_batch()
        arrays = {
            name: row[name].values.to_numpy(zero_copy_only=False) for name in row.schema.names
        }
        return cls(partition, arrays, codes)

    def to_block(self) -> Block:
        """An Arrow stream with the arrays in one row: they are read often, and differ in length."""
        lists = [pa.LargeListArray.from_arrays([0, len(a)], a) for a in self.arrays.values()]
        row, stream = pa.record_batch(lists, list(self.arrays)), pa.BufferOutputStream()
        with pa.ipc.new_stream(stream, row.schema) as writer:
            writer.write_batch(row)
        return stream.getvalue()

    def __len__(self) -> int:
        return len(self.listable)

    @property
    def listable(self) -> np.ndarray:
        """False for the markers of language models, and for words that no line can hold."""
        return self.arrays["listable"]

    @cached_property
    def words(self) -> pa.Array:
        buffers = pa.py_buffer(self.arrays["offsets"]), pa.py_buffer(self.arrays["spellings"])
        return pa.LargeStringArray.from_buffers(len(self), *buffers)

    @cached_property
    def tf(self) -> sparse.csr_matrix:
        return self._matrix("tf")

    @cached_property
    def df(self) -> sparse.csr_matrix:
        return self._matrix("df")

    def forms(self, words: np.ndarray) -> np.ndarray:
        from lnre_spark.vocabulary.kernels import forms_of

        return forms_of(self.arrays["spellings"], self.arrays["offsets"], words)

    def table(self, words: np.ndarray, **values: np.ndarray) -> Grams:
        """A row for each of the words with these numbers."""
        return Grams(self._dictionary, words.astype(np.int32)[:, None], values)

    @cached_property
    def _dictionary(self) -> pa.Array:
        return Grams.of_words(self.words).words

    @cached_property
    def _layout(self) -> tuple[np.ndarray, np.ndarray]:
        """Each count's slice, and where each word's counts start."""
        numbers = np.searchsorted(self.codes, self.arrays["codes"]).astype(np.int32)
        starts = np.zeros(len(self) + 1, np.int32)
        np.cumsum(self.arrays["lengths"], dtype=np.int32, out=starts[1:])
        return numbers.take(self.arrays["slice"]), starts

    def _matrix(self, name: str) -> sparse.csr_matrix:
        values = self.arrays[name].astype(float)
        return sparse.csr_matrix((values, *self._layout), (len(self), len(self.codes)))


def arranged(counts: Grams) -> dict[str, np.ndarray]:
    """From rows of a word and a slice's code: the arrays of a sparse matrix, and its labels."""
    distinct, word_of_row = counts.with_values().summed(last=1)
    spellings = counts.words.take(distinct.ids[:, 0])
    alphabet = alphabetical(spellings)
    words = spellings.take(alphabet)

    distinct, slice_of_row = counts.with_values().summed(first=1)
    codes = distinct.names(escaped=False).cast(pa.int64()).to_numpy()
    ascending = np.argsort(codes)

    # A word's counts are in the order of their slices, so that no sum depends on that of the tasks.
    slice_places = places(ascending).take(slice_of_row)
    rows = Grams.of_numbers(row=np.arange(len(counts), dtype=np.int32))
    order = rows.sorted_by(slice_places, len(codes))[0]
    order, starts = order.sorted_by(
        places(alphabet).take(word_of_row.take(order["row"])), len(words)
    )
    columns = {"slice": slice_places, "tf": counts["tf"], "df": counts["df"]}
    _, offsets, data = words.buffers()
    is_marker = pc.is_in(words, pa.array(RESERVED, words.type))
    unlistable = pc.or_(is_marker, pc.match_substring_regex(words, _NO_LINE))
    return dict(
        **{name: _narrow(values).take(order["row"]) for name, values in columns.items()},
        codes=codes[ascending],
        lengths=_narrow(np.diff(starts)),
        offsets=np.frombuffer(offsets, np.int64, len(words) + 1),
        spellings=np.frombuffer(data, np.uint8),
        listable=~unlistable.to_numpy(zero_copy_only=False),
    )


def in_parts(
    counts: sparse.csr_matrix, words: np.ndarray, parts: np.ndarray, count: int
) -> sparse.csr_matrix:
    """The rows of `words`, with the slices added up into `count` parts. The part -1 is left out."""
    from lnre_spark.vocabulary.kernels import add_up_parts

    sums = add_up_parts(arrays_of(counts), words, parts, count)
    return sparse.csr_matrix(sums, (len(words), count))


def by_word(counts: sparse.csr_matrix, weights: np.ndarray) -> np.ndarray:
    """Each word's sum over the slices, with a weight, or a yes or no, for each."""
    return counts @ weights.astype(float)


def arrays_of(matrix: sparse.csr_matrix) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As kernels take it."""
    return matrix.data, matrix.indices, matrix.indptr


def _narrow(counts: np.ndarray) -> np.ndarray:
    return counts.astype(np.min_scalar_type(counts.max()))
