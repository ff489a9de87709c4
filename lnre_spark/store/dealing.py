"""Stored rows as the partial counts that a pass over the text would give."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from lnre_spark.corpus.partial import COUNTS, SAMPLES, TOTALS, Counter, of_sample
from lnre_spark.engine.blocks import Batches, map_to_blocks
from lnre_spark.engine.partitions import Message
from lnre_spark.text.ngrams.grams import BITS, Grams, sum_by
from lnre_spark.text.slice_names import name_slices
from lnre_spark.text.tally import Tally

_ROWS_AT_ONCE = 1 << 21
_TOTALS = {
    "documents": Tally.DOCUMENTS,
    "empty_documents": Tally.EMPTY_DOCUMENTS,
    "tokens": Tally.WORD,
    "dropped_tokens": Tally.DROPPED_TOKENS,
    "unsplit_excess": Tally.UNSPLIT_EXCESS,
}


def dealt_rows(rows: DataFrame, counter: Counter) -> DataFrame:
    """From `word`, `tally`, `tf`, `df`, `witness` and the slices, or else the samples' columns."""
    suffixes = {"": (COUNTS, TOTALS)}
    for percent in SAMPLES if counter.with_samples else ():
        suffixes[f"_{percent}"] = of_sample(COUNTS, percent), of_sample(TOTALS, percent)

    def deal(batches: Batches) -> Iterator[Message]:
        for table in _in_tables(batches):
            labels = table
            if counter.relabel:
                labels = pa.Table.from_batches(list(map(counter.relabel, table.to_batches())))
            for suffix, (counts_name, totals_name) in suffixes.items():
                counts, totals = _tables(table, suffix, labels.select(counter.by), counter.by)
                yield from counter.partitions.deal(totals_name, totals)
                if counter.with_words:
                    yield from counter.partitions.deal(counts_name, counts, counter.rules.key)

    return map_to_blocks(rows, deal, counter.tables)


def _in_tables(batches: Batches) -> Iterator[pa.Table]:
    waiting: list[pa.RecordBatch] = []
    rows = 0
    for batch in batches:
        waiting.append(batch)
        rows += len(batch)
        if rows >= _ROWS_AT_ONCE:
            yield pa.Table.from_batches(waiting).combine_chunks()
            waiting, rows = [], 0
    if rows:
        yield pa.Table.from_batches(waiting).combine_chunks()


def _tables(
    rows: pa.Table, suffix: str, labels: pa.Table, by: Sequence[str]
) -> tuple[Grams, Grams]:
    from lnre_spark.text.ngrams.spellings import joined_words

    names, slices = name_slices(labels, len(rows))
    tally = rows["tally"].to_numpy()
    tf, df, bits = (rows[name + suffix].to_numpy() for name in ("tf", "df", "witness"))
    totals = {
        name: sum_by(slices, tf * (tally == kind), len(names)) for name, kind in _TOTALS.items()
    }

    words = pc.fill_null(rows["word"].combine_chunks(), "").dictionary_encode()
    ids = np.column_stack([words.indices.to_numpy() + len(names), slices][: 2 if by else 1])
    values = {"tf": tf, "df": df, BITS: bits.astype(np.uint8)}
    counts = Grams(joined_words(names, words.dictionary), ids.astype(np.int32), values)
    return counts.where((tally == Tally.WORD) & (tf != 0)), Grams.of_words(names, **totals)
