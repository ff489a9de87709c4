"""Word counts that are added up in blocks, several times faster than Spark adds up rows."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame

from lnre_spark.corpus import blocks
from lnre_spark.corpus.blocks import Batches, Parcel, Texts
from lnre_spark.corpus.counting import counts_schema
from lnre_spark.text.ngrams.grams import Grams, sum_by
from lnre_spark.text.slices import Slices
from lnre_spark.text.tally import Tally
from lnre_spark.text.tokenizer import Tokenizer

MOST_TOKENS = 10**10  # past this, a task's block for a bucket holds so few words that rows win


def counted_words(
    texts: Texts, tokenizer: Tokenizer, buckets: int, level: str | None = None
) -> DataFrame:
    """Each task's `counts`, and its `tallies` in bucket 0. `level` is a column of whole numbers."""

    def count(batches: Batches) -> Iterator[Parcel]:
        from lnre_spark.text.counting import full_counters

        for counter in full_counters(batches, tokenizer, [level] if level else []):
            words, tallies = counter.tables()
            for table in (words, tallies):
                for levels in counter.slices.columns(table.values.pop("slice")):
                    table.values["level"] = levels.to_numpy(zero_copy_only=False, writable=True)
            yield "tallies", 0, tallies
            yield from blocks.parcels("counts", words.deal(buckets))

    return blocks.map_to_blocks(texts, count, ["counts", "tallies"])


def added_up(counts: Grams) -> Grams:
    """A row per word, with its `tf` and `df` and one of its witnesses."""
    words, rows = counts.with_values(tf=counts["tf"], df=counts["df"]).summed()
    words.values["witness"] = np.empty(len(words), np.int32)
    words["witness"][rows] = counts["witness"]
    return words


def counts_up_to(
    texts: DataFrame, tokenizer: Tokenizer, tokens: int, level: str, limits: Sequence[int]
) -> DataFrame:
    """As `counting.add_up`: for each limit, the counts of the documents with a `level` up to it."""

    def add_up(batches: Batches) -> Batches:
        from lnre_spark.text.counting import ROWS_OUT, as_rows

        for _, tables in blocks.by_bucket(batches):
            for table, limit in itertools.product(tables.values(), limits):
                inside = table["level"] <= limit
                total = added_up(table.where(inside)) if table.order else _tallied(table, inside)
                for rows in total.slices(ROWS_OUT):
                    batch = as_rows(rows, Slices(()))
                    columns = [*batch.columns, pa.array(np.full(len(rows), limit, np.int32))]
                    yield pa.record_batch(columns, [*batch.schema.names, level])

    buckets = blocks.bucket_count(tokens, 1)
    counted = blocks.shuffled([counted_words(texts, tokenizer, buckets, level)], buckets)
    return counted.mapInArrow(add_up, counts_schema(texts, [level]))


def _tallied(tallies: Grams, inside: np.ndarray) -> Grams:
    totals = sum_by(tallies["tally"][inside], tallies["tf"][inside], len(Tally))
    return Grams.of_numbers(tally=np.flatnonzero(totals), tf=totals[totals != 0])
