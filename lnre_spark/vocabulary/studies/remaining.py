"""The test words that a list still misses."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pyspark.sql import functions as F

from lnre_spark.corpus.frames import to_driver
from lnre_spark.corpus.scratch import Scratch
from lnre_spark.vocabulary.lists import Lists, first_scores
from lnre_spark.vocabulary.shards import Shard
from lnre_spark.vocabulary.table import WordTable
from lnre_spark.vocabulary.units import percent

TOP_WORDS = 20
_CLASSES = {1: "1", 2: "2", 3: "3 to 5", 6: "6 to 10", 11: "11 to 100", 101: "over 100"}


@dataclass(frozen=True, eq=False)
class Remaining:
    """
    Attributes
    ----------
    profile
        By `occurrences` in the test text: OOV `words`, their `tokens`, and the `unseen_tokens`
        among those, whose words are nowhere in the training text.
    top_words
        The most frequent: `word`, `test_tf`, `test_df`, and `tf` in training.
    """

    profile: pd.DataFrame
    top_words: pd.DataFrame
    test_tokens: int

    @property
    def tokens(self) -> int:
        return int(self.profile["tokens"].sum())

    @property
    def unseen_tokens(self) -> int:
        return int(self.profile["unseen_tokens"].sum())

    def summary(self) -> dict[str, Any]:
        return {
            "tokens": self.tokens,
            "words": int(self.profile["words"].sum()),
            "unseen_tokens": self.unseen_tokens,
            "unseen_rate": self.unseen_tokens / self.test_tokens,
        }

    def __str__(self) -> str:
        if not self.tokens:
            return "The best list misses no word of the test text."
        words = self.profile["words"]
        return (
            f"The best list still misses {self.tokens:,} tokens of {words.sum():,} words, "
            f"{percent(words.iloc[0] / words.sum(), 2)} of which occur once. No list could have "
            f"held {percent(self.unseen_tokens / self.tokens, 2)} of those tokens "
            f"({percent(self.unseen_tokens / self.test_tokens)} of the test text): their words "
            "are nowhere in the training text."
        )


def remaining_words(table: WordTable, lists: Lists, size: int, scratch: Scratch) -> Remaining:
    training, test = table.is_training.astype(float), table.is_test.astype(float)

    def columns(shard: Shard) -> dict[str, np.ndarray]:
        counts = {"tf": shard.tf @ training, "test_tf": shard.tf @ test, "test_df": shard.df @ test}
        whole = {name: values.astype(np.int64) for name, values in counts.items()}
        return {"score": first_scores(lists, shard), **whole}

    words = table.words(columns, "score double, tf long, test_tf long, test_df long")
    words = scratch.park(words.where((F.col("score") > 0) | (F.col("test_tf") > 0)))
    listed = words.where(F.col("score") > 0).orderBy(F.desc("score"), "word").limit(size)
    missed = words.where(F.col("test_tf") > 0).join(listed.select("word"), "word", "left_anti")
    top = missed.orderBy(F.desc("test_tf"), "word").limit(TOP_WORDS)
    classes = missed.groupBy("test_tf", (F.col("tf") == 0).alias("unseen")).count()

    counted = to_driver(classes)
    occurrences, unseen, count = (np.array(each.to_pylist(), int) for each in counted.columns)
    rows = np.searchsorted(list(_CLASSES), occurrences, "right") - 1
    tokens = count * occurrences
    sums = {"words": count, "tokens": tokens, "unseen_tokens": tokens * unseen}
    profile = pd.DataFrame({"occurrences": list(_CLASSES.values())}).assign(
        **{name: np.bincount(rows, each, len(_CLASSES)).astype(int) for name, each in sums.items()}
    )
    top_words = to_driver(top.select("word", "test_tf", "test_df", "tf")).to_pandas()
    return Remaining(profile, top_words, table.total("tokens", table.is_test))
