"""N-gram counts on Spark."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from lnre_spark.corpus import blocks
from lnre_spark.corpus.counting import map_to_counts
from lnre_spark.formats.sources import Source
from lnre_spark.text.ngrams.rules import Rules

_BUCKETS_OF_A_TASK = 16  # it spells out one at a time
# Stored text that packs tighter than this repeats itself, and so has few distinct n-grams.
_STORED_BYTES_PER_TOKEN, _TEXT_BYTES_PER_TOKEN = 1.5, 4


def estimated_tokens(origin: Source, documents: Callable[[], DataFrame]) -> int:
    """Roughly, and rather too many than too few. It only decides the number of buckets."""
    if origin.listing:
        return int(sum(file.size for file in origin.listing.files) / _STORED_BYTES_PER_TOKEN)
    size = documents().agg(F.sum(F.octet_length(F.col("text").cast("string")))).collect()[0][0]
    return (size or 0) // _TEXT_BYTES_PER_TOKEN


def partial_ngram_counts(documents: DataFrame, rules: Rules, by: Sequence[str] = ()) -> DataFrame:
    """Each task's counts, in the columns of `counting.partial_counts`."""
    names, escaped = list(by), _has_ready_tokens(documents)

    def count(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        from lnre_spark.text.counting import ROWS_OUT, WITNESS_BITS, as_rows
        from lnre_spark.text.ngrams.counting import count_ngrams

        witnessed = dataclasses.replace(rules, witness_bits=WITNESS_BITS)
        for stretch in count_ngrams(batches, witnessed, names):
            yield as_rows(stretch.tallies(), stretch.slices)
            for _, grams in stretch.counts(_BUCKETS_OF_A_TASK):
                for rows in grams.slices(ROWS_OUT):
                    yield as_rows(rows, stretch.slices, escaped)

    return map_to_counts(documents, count, names)


def ngram_counts(texts: blocks.Texts, rules: Rules, tokens: int, escaped: bool) -> DataFrame:
    """`word` (the n-gram), `tf` and `df`, added up in blocks rather than row by row."""
    buckets = blocks.bucket_count(tokens, rules.order)

    def spell(batches: blocks.Batches) -> Iterator[pa.RecordBatch]:
        from lnre_spark.text.counting import ROWS_OUT

        for _, tables in blocks.by_bucket(batches):
            for rows in tables["counts"].summed()[0].slices(ROWS_OUT):
                columns = [rows.names(escaped), rows["tf"], rows["df"]]
                yield pa.record_batch(columns, ["word", "tf", "df"])

    counted = blocks.only(blocks.counted_blocks(texts, rules, buckets), "counts")
    return blocks.shuffled([counted], buckets).mapInArrow(spell, "word string, tf long, df long")


def _has_ready_tokens(documents: DataFrame) -> bool:
    return documents.schema["text"].dataType.typeName() == "array"
