"""The counts of some slices, as a task holds them and as a row of a part keeps them."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from lnre_spark.text.tables.grams import BITS, Grams
from lnre_spark.text.tables.slice_names import name_slices

PERCENTILE = "document_percentile"
SLICE = ("date", "source", PERCENTILE)  # a part keeps counts apart by these, and by unit
TOTAL_NAMES = ("documents", "empty_documents", "tokens", "dropped_tokens", "unsplit_excess")

LABELS = pa.schema(
    {"unit": pa.int64(), "date": pa.date32(), "source": pa.string(), PERCENTILE: pa.int32()}
)
FINGERPRINTS = "fingerprints"  # of a slice's documents that are not blank
_FINGERPRINT = {"text_hash": pa.int64(), "id_hash": pa.int64(), "row_hashes": pa.list_(pa.int64())}
_FINGERPRINTS = "array<struct<text_hash long, id_hash long, row_hashes array<long>>>"
_FIELDS = ", ".join(f"{name} long" for name in ("rows", *TOTAL_NAMES))
PART_SCHEMA = (
    f"slices array<struct<unit long, date date, source string, {PERCENTILE} int, {_FIELDS}, "
    f"{FINGERPRINTS} {_FINGERPRINTS}>>, counts binary"
)
DOCUMENTS_IN_A_ROW = 20_000
_VALUES = ("tf", "df", BITS)


@dataclass(frozen=True)
class SliceCounts:
    """
    Attributes
    ----------
    labels, totals, rows
        For each slice: its values, its `TOTAL_NAMES`, and its number of rows in `words`.
    words
        With `tf`, `df` and `BITS`: the first slice's rows, then the second's, and so on.
    """

    labels: pa.RecordBatch
    totals: dict[str, np.ndarray]
    rows: np.ndarray
    words: Grams

    def only(self, chosen: np.ndarray) -> SliceCounts:
        if chosen.all():
            return self
        return SliceCounts(
            self.labels.filter(pa.array(chosen)),
            {name: values[chosen] for name, values in self.totals.items()},
            self.rows[chosen],
            self.words.where(np.repeat(chosen, self.rows)),
        )

    def in_pieces(self) -> Iterator[SliceCounts]:
        """Whole slices, and few enough for one row: the JVM holds a row as many objects."""
        documents = self.totals["documents"] + self.totals["empty_documents"]
        pieces = (documents.cumsum() - documents) // DOCUMENTS_IN_A_ROW
        edges = [*np.flatnonzero(np.diff(pieces, prepend=-1)).tolist(), len(pieces)]
        starts = np.r_[0, self.rows.cumsum()]
        for first, last in itertools.pairwise(edges):
            yield SliceCounts(
                self.labels[first:last],
                {name: values[first:last] for name, values in self.totals.items()},
                self.rows[first:last],
                self.words.take(np.arange(starts[first], starts[last])),
            )

    def totals_by(self, labels: pa.Table) -> Grams:
        """A row for each combination of `labels`, which have a row for each slice."""
        from lnre_spark.text.tables.spellings import joined_words

        names, numbers = name_slices(labels, len(self.rows))
        return Grams(joined_words(names), numbers[:, None], self.totals).summed()[0]

    def words_by(self, labels: pa.Table) -> Grams:
        """Each row as its word and the name of its slice's `labels`. They are not added up."""
        from lnre_spark.text.tables.spellings import joined_words

        names, numbers = name_slices(labels, len(self.rows))
        ids = np.empty((len(self.words), 2), np.int32)
        np.add(self.words.ids[:, 0], len(names), out=ids[:, 0])
        ids[:, 1] = np.repeat(numbers, self.rows)
        return Grams(joined_words(names, self.words.words), ids, self.words.values)

    def as_row(self) -> pa.RecordBatch:
        """In the `PART_SCHEMA`. The labels must be the `LABELS`, and perhaps `FINGERPRINTS`."""
        numbers = [self.rows, *(self.totals[name] for name in TOTAL_NAMES)]
        if FINGERPRINTS in self.labels.schema.names:
            fingerprints = self.labels.column(FINGERPRINTS)
        else:
            fingerprints = pa.nulls(len(self.rows), pa.list_(pa.struct(_FINGERPRINT)))
        labels = map(self.labels.column, LABELS.names)
        slices = pa.StructArray.from_arrays(
            [*labels, *(pa.array(each, pa.int64()) for each in numbers), fingerprints],
            [*LABELS.names, "rows", *TOTAL_NAMES, FINGERPRINTS],
        )
        listed = pa.ListArray.from_arrays([0, len(slices)], slices)
        counts = pa.array([_encoded(self.words)], pa.binary())
        return pa.record_batch([listed, counts], ["slices", "counts"])


def decoded(counts: pa.Buffer) -> Grams:
    """The `words` of a part's row."""
    from lnre_spark.text.tables.spellings import joined_words

    options = pa.ipc.IpcReadOptions(use_threads=False)
    table = pa.ipc.open_stream(counts, options=options).read_next_batch()
    values = {BITS: table[BITS].to_numpy().astype(np.uint8)}
    for name in ("tf", "df"):
        is_wide = table[name].type.bit_width > 16
        values[name] = table[name].to_numpy().astype(np.int64 if is_wide else np.int32)
    ids = table["word"].indices.to_numpy().astype(np.int32)
    return Grams(joined_words(table["word"].dictionary), ids[:, None], values)


def _encoded(words: Grams) -> bytes:
    used, places = words.with_values().summed()
    dictionary = words.words.take(used.ids[:, 0])
    columns = [pa.DictionaryArray.from_arrays(_narrowed(places), dictionary, safe=False)]
    columns += [_narrowed(words[name]) for name in _VALUES]
    table = pa.record_batch(columns, ["word", *_VALUES])
    stream = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression=pa.Codec("zstd", 1), use_threads=False)
    with pa.ipc.new_stream(stream, table.schema, options=options) as writer:
        writer.write_batch(table)
    return stream.getvalue().to_pybytes()


def _narrowed(values: np.ndarray) -> pa.Array:
    return pa.array(values.astype(np.min_scalar_type(values.max(initial=0))))
