"""A table of n-grams with numbers attached. Kernels are imported late: the driver needs none."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lnre_spark.text.ngrams.markers import MARKERS

ONLY_MARKERS = pa.array(MARKERS, pa.large_string())


@dataclass(frozen=True)
class Grams:
    """Row i is the n-gram `words.take(ids[i])`. Every dictionary starts with the markers."""

    words: pa.LargeStringArray
    ids: np.ndarray  # int32, a column per word
    values: dict[str, np.ndarray]

    @classmethod
    def of_numbers(cls, **values: np.ndarray) -> Grams:
        """Columns of numbers that belong to no n-gram."""
        return cls(ONLY_MARKERS, np.zeros((len(next(iter(values.values()))), 0), np.int32), values)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.values[name]

    @property
    def order(self) -> int:
        return self.ids.shape[1]

    def with_values(self, **values: np.ndarray) -> Grams:
        """The same n-grams with these values only."""
        return Grams(self.words, self.ids, values)

    def take(self, rows: np.ndarray) -> Grams:
        """The rows with these numbers, or under this mask."""
        from lnre_spark.text.ngrams.rows import take_rows

        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        values = {name: column.take(rows) for name, column in self.values.items()}
        return Grams(self.words, take_rows(self.ids, rows), values)

    def summed(self, first: int = 0, last: int | None = None) -> tuple[Grams, np.ndarray]:
        """The distinct n-grams in columns `first:last` with their sums, and which each row is."""
        from lnre_spark.text.ngrams.rows import number_rows

        ids, groups = number_rows(self.ids, first, self.order if last is None else last)
        sums = {name: sum_by(groups, column, len(ids)) for name, column in self.values.items()}
        return Grams(self.words, ids, sums), groups

    def find(self, ids: np.ndarray) -> np.ndarray:
        """The row that holds each of `ids`, or one past the last. Rows must be distinct."""
        from lnre_spark.text.ngrams.rows import number_rows

        _, groups = number_rows(np.concatenate([self.ids, ids]), 0, self.order)
        return np.minimum(groups[len(self) :], len(self))

    def buckets(self, count: int, *, of_context: bool = False) -> np.ndarray:
        """Each row's bucket, by its last two words, or by those of its context."""
        from lnre_spark.text.ngrams.windows import buckets_of, hash_words

        hashes = hash_words(*spelling(self.words))
        return buckets_of(hashes, self.ids, self.order - 1 - of_context, count)

    def split(self, buckets: np.ndarray) -> Iterator[tuple[int, Grams]]:
        """Each bucket that has rows, with its rows."""
        from lnre_spark.text.ngrams.rows import order_by_bucket

        starts = np.r_[0, np.cumsum(np.bincount(buckets))]
        order = order_by_bucket(buckets, starts)
        for bucket in np.flatnonzero(np.diff(starts)):
            yield int(bucket), self.take(order[starts[bucket] : starts[bucket + 1]])

    def names(self, escaped: bool) -> pa.Array:
        """Each n-gram's words, joined by spaces.

        With `escaped`, a word that holds a space or ends in a backslash gets a backslash before
        each of those, so that different n-grams never have the same name.
        """
        words = self.words
        if escaped and self.order > 1:
            awkward = pc.or_(pc.match_substring(words, " "), pc.ends_with(words, "\\"))
            words = pc.if_else(awkward, pc.replace_substring_regex(words, r"[ \\]", r"\\\0"), words)
        columns = [words.take(np.ascontiguousarray(column)) for column in self.ids.T]
        return pc.binary_join_element_wise(*columns, pa.scalar(" ", words.type)).cast(pa.string())


def sum_by(groups: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """Like `np.bincount`, but whole numbers stay exact."""
    from lnre_spark.text.ngrams import rows

    totals = np.zeros(size, np.float64 if values.dtype.kind == "f" else np.int64)
    rows.sum_by(groups, values, totals)
    return totals


def spelling(words: pa.LargeStringArray) -> tuple[np.ndarray, np.ndarray]:
    """Where each word starts, and the bytes."""
    _, starts, data = words.buffers()
    offsets = np.frombuffer(starts, np.int64, len(words) + 1, 8 * words.offset)
    return offsets.copy(), np.frombuffer(data, np.uint8).copy()
