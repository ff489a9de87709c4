"""From a ranking to the words themselves."""

from collections.abc import Sequence

import numpy as np
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from lnre_spark.corpus.frames import to_driver
from lnre_spark.vocabulary.lists import Lists, first_scores
from lnre_spark.vocabulary.shards import Shard
from lnre_spark.vocabulary.table import WordTable


def scored_words(table: WordTable, lists: Lists) -> DataFrame:
    """`word`, `score`, `tf` and `df`, for every word of the training text."""
    training = table.is_training.astype(float)

    def columns(shard: Shard) -> dict[str, np.ndarray]:
        tf, df = ((counts @ training).astype(np.int64) for counts in (shard.tf, shard.df))
        return {"score": first_scores(lists, shard), "tf": tf, "df": df}

    return table.words(columns, "score double, tf long, df long").where(F.col("score") > 0)


def best_words(scored: DataFrame, size: int) -> list[str]:
    best = scored.orderBy(F.desc("score"), "word").limit(size)
    return to_driver(best.select("word"))["word"].to_pylist()


def with_ranks(scored: DataFrame) -> DataFrame:
    # One task sorts all words, spilling as it needs. Naming a partition keeps Spark from warning.
    order = Window.partitionBy(F.col("score") > 0).orderBy(F.desc("score"), "word")
    return scored.select(F.row_number().over(order).alias("rank"), *scored.columns)


def including(ranked: Sequence[str], required: Sequence[str], size: int | None) -> list[str]:
    """`ranked`, then the `required` words that it lacks. To keep `size`, they push others out."""
    words = list(dict.fromkeys([*ranked, *required]))
    needed = set(required)
    optional = [word for word in words if word not in needed]
    dropped = set() if size is None else set(optional[size - len(needed) :])
    return [word for word in words if word not in dropped]
