"""Word counts on Spark: the kernel counts within each task, and Spark adds the tasks up."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from lnre_spark.engine.frames import column
from lnre_spark.text.tally import Tally
from lnre_spark.text.tokenizer import Tokenizer

_COUNTS = [
    T.StructField("word", T.StringType()),
    T.StructField("tally", T.ByteType()),
    T.StructField("tf", T.LongType()),
    T.StructField("df", T.LongType()),
    T.StructField("witness", T.IntegerType()),
]


def partial_counts(
    documents: DataFrame,
    tokenizer: Tokenizer,
    by: Sequence[str] = (),
    passage_tokens: int | None = None,
) -> DataFrame:
    """Each task's counts, to be added up by `add_up`. This is the one pass over the text.

    Returns
    -------
    `word`, `tally` (a `Tally`: rows without a word count documents), `tf`, `df`, `witness` (part
    of the hash of a document that holds the word) and the columns `by`.
    """
    names = list(by)

    def count(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        from lnre_spark.text.counting import count_words  # the driver never needs numba

        return count_words(batches, tokenizer, names, passage_tokens)

    return map_to_counts(documents, count, names)


def map_to_counts(documents: DataFrame, count: Callable[..., Any], by: Sequence[str]) -> DataFrame:
    texts = documents.select("text", "document_hash", *map(column, by))
    return texts.mapInArrow(count, counts_schema(texts, by))


def counts_schema(texts: DataFrame, by: Sequence[str]) -> T.StructType:
    return T.StructType(_COUNTS + [T.StructField(name, texts.schema[name].dataType) for name in by])


def add_up(counts: DataFrame, by: Sequence[str] = ()) -> DataFrame:
    """One row per word or tally and slice. Slices must not share documents."""
    return counts.groupBy("word", "tally", *map(column, by)).agg(
        F.sum("tf").alias("tf"), F.sum("df").alias("df"), F.min("witness").alias("witness")
    )


def is_word() -> Column:
    return F.col("tally") == Tally.WORD.value


def words_only(counts: DataFrame, by: Sequence[str] = ()) -> DataFrame:
    return counts.where(is_word()).select("word", "tf", "df", *map(column, by))
