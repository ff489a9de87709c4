"""From documents to the rows of a part."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from lnre_spark.corpus.documents import FINGERPRINT, with_percentiles
from lnre_spark.engine.blocks import Batches
from lnre_spark.store.slice_counts import FINGERPRINTS, LABELS, PART_SCHEMA, SLICE, SliceCounts
from lnre_spark.store.units import UNIT
from lnre_spark.text.counting.rules import Rules
from lnre_spark.text.tables.grams import Grams
from lnre_spark.text.tables.slice_names import name_slices, slice_values
from lnre_spark.text.tokenizer import Tokenizer


def count_part(documents: DataFrame, tokenizer: Tokenizer) -> DataFrame:
    """`documents` have a `UNIT` and a `FINGERPRINT`."""
    rules = Rules(tokenizer, 1)

    def count(batches: Batches) -> Batches:
        from lnre_spark.text.counting.encoded import encoded_texts

        waiting: list[pa.RecordBatch] = []  # the documents that are read but not yet counted

        def noted() -> Batches:
            for batch in one_unit_each(batches):
                names = [*LABELS.names, FINGERPRINT]
                # Copied, or they would keep the whole batch in memory.
                columns = [pa.concat_arrays([batch.column(name)]) for name in names]
                waiting.append(pa.record_batch(columns, names))
                yield batch

        for text in encoded_texts(noted(), rules, LABELS.names):
            read = pa.Table.from_batches(waiting)
            waiting[:] = read[text.rows :].to_batches()
            fingerprints = _by_slice(read[: text.rows])
            for counts in _slice_counts(text.totals(), fingerprints, text.word_tables()):
                yield from map(SliceCounts.as_row, counts.in_pieces())

    unit = F.col(UNIT).alias("unit")
    texts = with_percentiles(documents).select("text", "document_hash", FINGERPRINT, unit, *SLICE)
    return texts.mapInArrow(count, PART_SCHEMA)


def one_unit_each(batches: Iterable[pa.RecordBatch]) -> Batches:
    """Dropped tokens are counted by batch, and must leave the store with their own unit."""
    for batch in batches:
        units = batch.column("unit").to_numpy()
        _, firsts, lengths = np.unique(units, return_index=True, return_counts=True)
        stretches = np.count_nonzero(np.diff(units)) + 1
        if stretches > len(firsts):
            batch = batch.take(np.argsort(units, kind="stable"))
            firsts = np.cumsum(lengths) - lengths
        yield from map(batch.slice, firsts, lengths)


def _by_slice(documents: pa.Table) -> pa.Array:
    """A list of fingerprints for each slice, in the order in which counting numbers them."""
    names, slices = name_slices(documents.select(LABELS.names), len(documents))
    fingerprints = documents[FINGERPRINT].combine_chunks()
    filled = np.flatnonzero(fingerprints.is_valid().to_numpy(zero_copy_only=False))
    filled = filled[np.argsort(slices[filled], kind="stable")]
    starts = np.searchsorted(slices[filled], np.arange(len(names) + 1))
    return pa.ListArray.from_arrays(starts.astype(np.int32), fingerprints.take(filled))


def _slice_counts(
    totals: Grams, fingerprints: pa.Array, tables: Iterable[Grams]
) -> Iterator[SliceCounts]:
    """Each of `tables` holds whole slices, in order. Those without a word come last."""
    values = slice_values(totals.names(escaped=False), LABELS)
    labels = pa.record_batch([*values, fingerprints], [*LABELS.names, FINGERPRINTS])

    def of_slices(chosen: np.ndarray, rows: np.ndarray, words: Grams) -> SliceCounts:
        numbers = {name: values[chosen] for name, values in totals.values.items()}
        return SliceCounts(labels.filter(pa.array(chosen)), numbers, rows[chosen], words)

    for table in tables:
        slices = np.ascontiguousarray(table.ids[:, 1])
        rows = np.diff(np.searchsorted(slices, np.arange(len(totals) + 1, dtype=np.int32)))
        words = table.columns(0, 1)
        if len(words):
            yield of_slices(rows > 0, rows, words)
    if (is_wordless := totals["tokens"] == 0).any():
        yield of_slices(is_wordless, np.zeros_like(rows), words.take(np.arange(0)))
