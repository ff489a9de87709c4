"""The ranking by predicted counts, which learns from how the corpus's own past went on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from lnre_spark.vocabulary.blocks import Arrays, joined
from lnre_spark.vocabulary.features import Past
from lnre_spark.vocabulary.folds import Fold
from lnre_spark.vocabulary.lists import Lists
from lnre_spark.vocabulary.network import CountModel, fit_counts
from lnre_spark.vocabulary.shards import Shard
from lnre_spark.vocabulary.table import WordTable, collect

_FOLDS_PER_FIT, _OLDER_FOLD_WEIGHT = 4, 0.7
_SAMPLED_RANKS = 3000  # the word of rank r is an example with the chance 3000 / r
_FEWEST_EXAMPLES = 1000
_WORDS_AT_ONCE = 1 << 16
_HORIZON = 0.05  # a score is the count expected in this much more text


@dataclass(frozen=True, eq=False)
class Regression:
    name: ClassVar[str] = "regression"
    model: CountModel
    dated: bool

    def lists(self, table: WordTable, origin: int) -> Lists:
        return _Predicted(self.model, Past.before(origin, table))

    def settings(self) -> dict[str, Any]:
        return {}

    def __str__(self) -> str:
        trend = "trend, " * self.dated
        return f"a regression on each word's frequency, {trend}spread and form"


@dataclass(frozen=True, eq=False)
class _Predicted:
    model: CountModel
    past: Past

    def __len__(self) -> int:
        return 1

    def scores(self, shard: Shard) -> Iterator[np.ndarray]:
        seen = np.flatnonzero(self.past.level(shard))
        scores = np.zeros(len(shard))
        for start in range(0, len(seen), _WORDS_AT_ONCE):
            rows = seen[start : start + _WORDS_AT_ONCE]
            # Rounded, so that words with the same past tie whatever the order of the sums.
            predicted = self.model.predict(self.past.features(shard.take(rows)))
            scores[rows] = predicted.astype(np.float32)
        yield scores


def fit_regressions(table: WordTable, folds: Sequence[Fold], count: int) -> list[Regression]:
    """Up to `count` regressions: the first learns from all folds, the next without the newest...

    There are fewer where the text is too little.
    """
    folds = folds[: count - 1 + _FOLDS_PER_FIT]
    examples = _examples(table, folds) if folds else []
    regressions = []
    for first in range(min(count, len(folds))):
        used = examples[first : first + _FOLDS_PER_FIT]
        sizes = [len(each["counts"]) for each in used]
        if sum(np.count_nonzero(each["counts"]) for each in used) < _FEWEST_EXAMPLES:
            break
        weights = np.repeat(_OLDER_FOLD_WEIGHT ** np.arange(len(used)), sizes)
        columns = (joined(used, name) for name in ("features", "counts", "exposures"))
        features, counts, exposures = columns
        model = fit_counts(features.reshape(len(counts), -1), counts, exposures, weights)
        regressions.append(Regression(model, table.grid.timeline.dated))
    return regressions


def _examples(table: WordTable, folds: Sequence[Fold]) -> list[Arrays]:
    """For each fold, a sample of words in which every doubling of the rank weighs the same."""
    pasts = [Past.before(fold.origin, table) for fold in folds]
    tokens = table.grid.timeline.tokens
    exposures = [
        table.total("tokens", fold.held_out) / (_HORIZON * tokens[: fold.origin].sum())
        for fold in folds
    ]
    per_shard = _SAMPLED_RANKS / table.shard_count

    def sample(shard: Shard) -> Iterator[tuple[int, Arrays]]:
        for number, (fold, past) in enumerate(zip(folds, pasts, strict=True)):
            level = past.level(shard)
            ranked = np.argsort(-level, kind="stable")[: np.count_nonzero(level)]
            draws = np.random.default_rng(number).random(len(ranked))
            words = shard.take(ranked[draws * np.arange(len(ranked)) < per_shard])
            yield number, {
                "features": past.features(words).ravel(),
                "counts": words.tf @ fold.held_out.astype(float),
                "exposures": np.full(len(words), exposures[number]),
            }  # fmt: skip

    answers = collect(table.ask(sample)).values()
    return [{name: joined(blocks, name) for name in blocks[0]} for blocks in answers]
