"""The test words that a list still misses."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from lnre_spark.vocabulary.blocks import Arrays, best_of
from lnre_spark.vocabulary.coverage import best_rows
from lnre_spark.vocabulary.lists import Lists, first_scores
from lnre_spark.vocabulary.shards import Shard
from lnre_spark.vocabulary.table import WordTable, collect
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


def remaining_words(table: WordTable, lists: Lists, end: tuple[float, str]) -> Remaining:
    """For the list that stops at `end`: the score and the spelling of its last word."""
    training, test = table.is_training.astype(float), table.is_test.astype(float)
    last_score, last_word = end

    def missed(shard: Shard) -> Iterator[tuple[int, Arrays]]:
        scores, early = first_scores(lists, shard), pc.less_equal(shard.words, last_word)
        listed = (scores > last_score) | ((scores == last_score) & early.to_numpy(False))
        shard = shard.take(np.flatnonzero((shard.tf @ test > 0) & ~listed))
        counts = {"test_tf": shard.tf @ test, "test_df": shard.df @ test, "tf": shard.tf @ training}
        tokens = counts["test_tf"]
        classes = np.searchsorted(list(_CLASSES), tokens, "right") - 1
        sums = {"words": None, "tokens": tokens, "unseen_tokens": tokens * (counts["tf"] == 0)}
        yield 0, {name: np.bincount(classes, each, len(_CLASSES)) for name, each in sums.items()}
        top = best_rows(tokens, TOP_WORDS)
        yield 1, {"word": shard.words.take(top)} | {n: each[top] for n, each in counts.items()}

    profiles, tops = collect(table.ask(missed)).values()
    profile = pd.DataFrame(sum(map(pd.DataFrame, profiles))).astype(np.int64)
    profile.insert(0, "occurrences", list(_CLASSES.values()))
    top_words = best_of(tops, "test_tf", TOP_WORDS)
    whole = dict.fromkeys(top_words.column_names[1:], np.int64)
    tokens = table.total("tokens", table.is_test)
    return Remaining(profile, top_words.to_pandas().astype(whole), tokens)
