"""The ranking by predicted counts, which learns from how the corpus's own past went on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from lnre_spark.engine.partitions import Message
from lnre_spark.engine.summaries import unchanged
from lnre_spark.text.tables.grams import Grams
from lnre_spark.vocabulary.features import Features
from lnre_spark.vocabulary.folds import Fold
from lnre_spark.vocabulary.lists import Lists
from lnre_spark.vocabulary.network import CountModel, fit_counts
from lnre_spark.vocabulary.sorting import best_first
from lnre_spark.vocabulary.table import History, WordTable
from lnre_spark.vocabulary.word_counts import Scores, WordCounts, by_word

_FOLDS_PER_FIT, _OLDER_FOLD_WEIGHT = 4, 0.7
_SAMPLED_RANKS = 6000  # the word of rank r is an example with the chance 6000 / r
_FEWEST_EXAMPLES = 1000
_WORDS_AT_ONCE = 1 << 14
_HORIZON = 0.05  # a score is the count expected in this much more text
_EXAMPLES, _FEATURE = "examples", "feature "


@dataclass(frozen=True, eq=False)
class Regression:
    name: ClassVar[str] = "regression"
    model: CountModel
    dated: bool

    def lists(self, history: History) -> Lists:
        return _Predicted(self.model, Features.of(history))

    def settings(self) -> dict[str, Any]:
        return {}

    def __str__(self) -> str:
        trend = "trend, " if self.dated else ""
        return f"a regression on each word's frequency, {trend}spread and form"


@dataclass(frozen=True, eq=False)
class _Predicted:
    model: CountModel
    features: Features

    def __len__(self) -> int:
        return 1

    def best(self, counts: WordCounts, depth: int) -> Iterator[Scores]:
        seen = np.flatnonzero((self.features.level(counts) > 0) & counts.listable)
        words, places = self.features.representatives(counts, seen)
        # Rounded, so that words with the same past tie whatever the order of the sums.
        predicted = np.empty(len(words), np.float32)
        for start in range(0, len(words), _WORDS_AT_ONCE):
            some = slice(start, start + _WORDS_AT_ONCE)
            predicted[some] = self.model.predict(self.features.rows(counts, words[some]))
        yield Scores(seen, predicted[places].astype(float)).best(depth)


def fit_regressions(
    table: WordTable, folds: Sequence[Fold], count: int
) -> Future[list[Regression]]:
    """Up to `count` regressions: the first learns from all folds, the next without the newest...

    There are fewer where the text is too little. They are fitted on the driver, in a thread, so
    that Spark can get on with other work.
    """
    folds = folds[: count - 1 + _FOLDS_PER_FIT]
    examples = _examples(table, folds) if folds else None
    thread = ThreadPoolExecutor(1)
    fitted = thread.submit(_fitted, table, folds, examples, count)
    thread.shutdown(wait=False)
    return fitted


def _fitted(
    table: WordTable, folds: Sequence[Fold], examples: Grams | None, count: int
) -> list[Regression]:
    if examples is None:
        return []
    tokens = table.slicing.timeline.tokens
    exposures = np.array(
        [
            table.total("tokens", fold.held_out) / (_HORIZON * tokens[: fold.history.origin].sum())
            for fold in folds
        ]
    )
    features = np.column_stack([v for n, v in examples.values.items() if n.startswith(_FEATURE)])
    fold_numbers, counts = examples["fold"], examples["count"]

    regressions = []
    for newest in range(min(count, len(folds))):
        used = (newest <= fold_numbers) & (fold_numbers < newest + _FOLDS_PER_FIT)
        if np.count_nonzero(counts[used]) < _FEWEST_EXAMPLES:
            break
        weights = _OLDER_FOLD_WEIGHT ** (fold_numbers[used] - newest)
        model = fit_counts(features[used], counts[used], exposures[fold_numbers[used]], weights)
        regressions.append(Regression(model, table.slicing.timeline.dated))
    return regressions


def _examples(table: WordTable, folds: Sequence[Fold]) -> Grams | None:
    """For each fold, a sample of words in which every doubling of the rank weighs the same."""
    described = [(Features.of(fold.history), fold.held_out) for fold in folds]
    sampled_ranks = _SAMPLED_RANKS / table.partitions.count

    def sample(counts: WordCounts) -> Iterator[Message]:
        for number, (features, held_out) in enumerate(described):
            seen = Scores.of(features.level(counts))
            ranked = seen.words[best_first(seen.values)]
            draws = np.random.default_rng([number, counts.partition]).random(len(ranked))
            words = ranked[draws * (np.arange(len(ranked)) + 0.5) < sampled_ranks]
            if not len(words):
                continue
            columns = features.rows(counts, words).T
            examples = Grams.of_numbers(
                fold=np.full(len(words), number),
                partition=np.full(len(words), counts.partition),
                count=by_word(counts.tf, held_out)[words],
                **{f"{_FEATURE}{place}": column for place, column in enumerate(columns)},
            )
            yield Message(_EXAMPLES, counts.partition, examples)

    if (examples := table.summaries(sample, {_EXAMPLES: unchanged}).get(_EXAMPLES)) is None:
        return None
    # The order in which tasks finish must not change the fit.
    return examples.take(np.lexsort((examples["partition"], examples["fold"])))
