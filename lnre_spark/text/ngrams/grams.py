"""A table of n-grams with numbers attached. Kernels are imported late: the driver needs none."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lnre_spark.text.ngrams.markers import MARKERS

ONLY_MARKERS = pa.array(MARKERS, pa.large_string())
RUNS = 64  # in a bucket


class Runs(NamedTuple):
    """Rows are grouped by a hash of the words in columns `first:last`; see `rows`."""

    first: int
    last: int
    starts: np.ndarray

    @classmethod
    def by_pair(cls, last: int, starts: np.ndarray) -> Runs:
        """By the two columns before `last`, or the one."""
        return cls(max(last - 2, 0), last, (starts - starts[0])[None])


@dataclass(frozen=True)
class Grams:
    """Row i is the n-gram `words.take(ids[i])`. `runs` change no result, only its speed."""

    words: pa.LargeStringArray
    ids: np.ndarray  # int32, a column per word
    values: dict[str, np.ndarray]
    runs: Runs | None = None

    @classmethod
    def of_numbers(cls, **values: np.ndarray) -> Grams:
        """Columns of numbers that belong to no n-gram."""
        return cls(ONLY_MARKERS, np.zeros((len(next(iter(values.values()))), 0), np.int32), values)

    @classmethod
    def of_words(cls, words: pa.LargeStringArray, **values: np.ndarray) -> Grams:
        """A row per word."""
        return cls(words, np.arange(len(words), dtype=np.int32)[:, None], values)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.values[name]

    @property
    def order(self) -> int:
        return self.ids.shape[1]

    def with_values(self, **values: np.ndarray) -> Grams:
        """The same n-grams with these values only."""
        return replace(self, values=values)

    def take(self, rows: np.ndarray) -> Grams:
        """The rows with these numbers."""
        from lnre_spark.text.ngrams.rows import take_rows

        values = {name: column.take(rows) for name, column in self.values.items()}
        return Grams(self.words, take_rows(self.ids, rows.astype(np.int64, copy=False)), values)

    def where(self, mask: np.ndarray) -> Grams:
        if mask.all():
            return self.with_values(**self.values)
        rows = np.flatnonzero(mask)
        runs = self.runs and self.runs._replace(starts=np.searchsorted(rows, self.runs.starts))
        return replace(self.take(rows), runs=runs)

    def slices(self, rows: int) -> Iterator[Grams]:
        return (self._slice(start, start + rows) for start in range(0, len(self), rows))

    def summed(self, first: int = 0, last: int | None = None) -> tuple[Grams, np.ndarray]:
        """The distinct n-grams in columns `first:last` with their sums, and which each row is."""
        from lnre_spark.text.ngrams.rows import number_rows, number_words

        last = self.order if last is None else last
        runs = self._runs_within(first, last)
        if last - first == 1:
            ids, groups = number_words(self.ids, first, len(self.words))
            runs = None
        else:
            columns = tuple(range(first, last))
            ids, groups, starts = number_rows(self.ids, columns, self._starts(runs))
            runs = runs and runs._replace(starts=starts)
        sums = {name: sum_by(groups, column, len(ids)) for name, column in self.values.items()}
        return Grams(self.words, ids, sums, runs), groups

    def find(self, other: Grams) -> np.ndarray:
        """The row that holds the last words of each of `other`, or one past the last row."""
        from lnre_spark.text.ngrams.rows import find_rows

        columns = tuple(range(other.order - self.order, other.order))
        ours, theirs = self.runs, other._runs_within(columns[0], other.order)
        if not (ours and theirs and ours[:2] == theirs[:2]):
            ours = theirs = None
        sought = other.ids, columns, other._starts(theirs)
        return find_rows(self.ids, self._starts(ours), *sought, tuple(range(self.order)))

    def deal(self, buckets: int, *, by_context: bool = False) -> Iterator[tuple[int, Grams]]:
        """Each bucket's rows, by their last two words or by those of their context."""
        from lnre_spark.text.ngrams.spellings import hash_words
        from lnre_spark.text.ngrams.windows import cells_of
        from lnre_spark.text.strings import spelling

        last = self.order - by_context
        cells = cells_of(hash_words(*spelling(self.words)), self.ids, last - 1, buckets)
        if self.order == 1:  # words are faster to spell in the order that they are in
            yield from self.split(cells // RUNS)
            return
        table, starts = self.sorted_by(cells, buckets * RUNS)
        for bucket, runs in bucket_runs(starts):
            yield bucket, replace(table._slice(runs[0], runs[-1]), runs=Runs.by_pair(last, runs))

    def split(self, buckets: np.ndarray) -> Iterator[tuple[int, Grams]]:
        """Each bucket's rows, given the bucket of each row."""
        table, starts = self.sorted_by(buckets, int(buckets.max(initial=0)) + 1)
        for bucket in np.flatnonzero(np.diff(starts)).tolist():
            yield bucket, table._slice(starts[bucket], starts[bucket + 1])

    def sorted_by(self, keys: np.ndarray, size: int) -> tuple[Grams, np.ndarray]:
        """Stably, by `keys` below `size`; and where each key starts."""
        from lnre_spark.text.ngrams.rows import placed, places_by

        places, starts = places_by(keys.astype(np.int32, copy=False), size)
        values = {name: placed(column, places) for name, column in self.values.items()}
        return Grams(self.words, placed(self.ids, places), values), starts

    def names(self, escaped: bool) -> pa.Array:
        """Each n-gram's words, joined by spaces.

        With `escaped`, a word that holds a space or ends in a backslash gets a backslash before
        each of those, so that different n-grams never have the same name.
        """
        columns = [self.words.take(np.ascontiguousarray(column)) for column in self.ids.T]
        if self.order == 1:
            return columns[0].cast(pa.string())
        if escaped:
            columns = list(map(_escaped, columns))
        space = pa.scalar(" ", self.words.type)
        return pc.binary_join_element_wise(*columns, space).cast(pa.string())

    def _slice(self, start: int, end: int) -> Grams:
        values = {name: column[start:end] for name, column in self.values.items()}
        return Grams(self.words, self.ids[start:end], values)

    def _runs_within(self, first: int, last: int) -> Runs | None:
        """The runs as `ids[:, first:last]` would have them, if its equal rows share one."""
        if self.runs is None or self.runs.first < first or self.runs.last > last:
            return None
        return Runs(self.runs.first - first, self.runs.last - first, self.runs.starts)

    def _starts(self, runs: Runs | None) -> np.ndarray:
        return np.array([[0, len(self)]]) if runs is None else runs.starts


def bucket_runs(starts: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """From the starts of all cells: each bucket that has rows, and the edges of its runs."""
    for bucket in np.flatnonzero(np.diff(starts[::RUNS])).tolist():
        yield bucket, starts[bucket * RUNS : (bucket + 1) * RUNS + 1]


def sum_by(groups: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """Like `np.bincount`, but whole numbers stay exact."""
    from lnre_spark.text.ngrams import rows

    totals = np.zeros(size, np.float64 if values.dtype.kind == "f" else np.int64)
    rows.sum_by(groups, values, totals)
    return totals


def _escaped(words: pa.Array) -> pa.Array:
    awkward = pc.or_(pc.match_substring(words, " "), pc.ends_with(words, "\\"))
    if not pc.any(awkward).as_py():
        return words
    return pc.if_else(awkward, pc.replace_substring_regex(words, r"[ \\]", r"\\\0"), words)
