"""The test words that a list still misses."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from lnre_spark.corpus.counts import word_frame
from lnre_spark.engine.partitions import Message
from lnre_spark.engine.summaries import added_up, highest
from lnre_spark.text.tables.grams import Grams, sum_by
from lnre_spark.vocabulary.lists import Lists, whole_list
from lnre_spark.vocabulary.table import WordTable
from lnre_spark.vocabulary.units import percent
from lnre_spark.vocabulary.word_counts import WordCounts, by_word

_PROFILE, _TOP = "profile", "top"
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
    is_training, is_test = table.is_training, table.is_test
    last_score, last_word = end
    top = highest("test_tf", TOP_WORDS)

    def missed(counts: WordCounts) -> Iterator[Message]:
        words, scores = whole_list(lists, counts)
        is_early = pc.less_equal(counts.words, last_word).to_numpy(False)[words]
        is_listed = (scores > last_score) | ((scores == last_score) & is_early)
        test_tf = by_word(counts.tf, is_test)
        test_tf[words[is_listed]] = 0
        words = np.flatnonzero(test_tf)
        tokens, tf = test_tf[words], by_word(counts.tf, is_training)[words]
        values = {"test_tf": tokens, "test_df": by_word(counts.df, is_test)[words], "tf": tf}
        whole = {name: each.astype(np.int64) for name, each in values.items()}
        if len(words):
            yield Message(_TOP, counts.partition, top(counts.table(words, **whole)))

        classes = np.searchsorted(list(_CLASSES), tokens, "right") - 1
        profile = Grams.of_numbers(
            least=np.array(list(_CLASSES)),
            words=np.bincount(classes, minlength=len(_CLASSES)),
            tokens=sum_by(classes, whole["test_tf"], len(_CLASSES)),
            unseen_tokens=sum_by(classes[tf == 0], whole["test_tf"][tf == 0], len(_CLASSES)),
        )
        yield Message(_PROFILE, counts.partition, profile)

    found = table.summaries(missed, {_PROFILE: added_up("least"), _TOP: top})
    profile = pd.DataFrame(found[_PROFILE].values).sort_values("least", ignore_index=True)
    profile.insert(0, "occurrences", profile.pop("least").map(_CLASSES))
    top_words = word_frame(found.get(_TOP), ["test_tf", "test_df", "tf"])
    return Remaining(profile, top_words, table.total("tokens", is_test))
