"""The ranking by a mixture of sources and periods, weighted to resemble a target text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from scipy import sparse

from lnre_spark.engine.blocks import Tables
from lnre_spark.engine.exchange import for_each_partition
from lnre_spark.engine.partitions import Message, Partitions
from lnre_spark.engine.summaries import collect_summaries, unchanged
from lnre_spark.text.tables.grams import Grams
from lnre_spark.vocabulary.folds import Fold
from lnre_spark.vocabulary.lists import FrequencyLists, Lists
from lnre_spark.vocabulary.table import History, WordTable
from lnre_spark.vocabulary.units import percent
from lnre_spark.vocabulary.word_counts import Scores, WordCounts, by_word, in_parts

_CHANCES, _WEIGHTS = "chances", "weights"
_ERA_ENDS = (0.05, 0.15, 0.4)  # ages, as shares of the tokens
_ERAS = ("the newest 5%", "5% to 15% back", "15% to 40% back", "older text")
_MOST_CROSSED_SOURCES = 40
_TARGET_WORDS = 20_000  # the target's most frequent words decide the weights
_ROUNDS, _TOLERANCE = 300, 1e-7
_FLOOR = 1e-6  # the least weight of the whole text, so that no word is lost


@dataclass(frozen=True, eq=False)
class _Components:
    """Each slice's part is its source and era; each component is a row of `members`."""

    names: list[str]
    parts: np.ndarray
    members: np.ndarray
    part_tokens: np.ndarray

    @classmethod
    def of(cls, history: History) -> _Components:
        timeline, seen, named = history.timeline, history.is_known, history.slicing.sources
        sources = [*named, "other sources" if named else "all sources"]
        eras = _ERAS if timeline.dated else ("any time",)
        era_of = np.searchsorted(_ERA_ENDS[: len(eras) - 1], timeline.ages(history.origin))
        parts = np.where(seen, history.sources * len(eras) + era_of[history.periods], -1)
        count = len(sources) * len(eras)
        if len(sources) <= _MOST_CROSSED_SOURCES:
            names, rows = [f"{source}, {era}" for source in sources for era in eras], np.eye(count)
        else:
            source, era = np.divmod(np.arange(count), len(eras))
            names = [*sources, *(f"all sources, {name}" for name in eras)]
            rows = np.vstack([np.eye(len(sources))[:, source], np.eye(len(eras))[:, era]])
        tokens = np.bincount(parts[seen], history.tokens[seen], count)
        return cls(["the whole text", *names], parts, np.vstack([np.ones(count), rows]), tokens)

    @property
    def shares(self) -> np.ndarray:
        """What turns the counts of parts into each component's probabilities."""
        return self.members / np.maximum(self.members @ self.part_tokens, 1)[:, None]


@dataclass(frozen=True, eq=False)
class Mixture:
    r"""Ranks by :math:`p(w) = \sum_j \lambda_j c_j(w) / N_j`, as SRILM's select-vocab does."""

    name: ClassVar[str] = "mixture"
    weights: np.ndarray
    components: list[str]

    def lists(self, history: History) -> Lists:
        components = _Components.of(history)
        weights = np.r_[max(self.weights[0], _FLOOR), self.weights[1:]]
        return FrequencyLists(components.parts, (weights @ components.shares)[None])

    def largest(self) -> pd.DataFrame:
        table = pd.DataFrame({"component": self.components, "weight": self.weights})
        return table[table["weight"] >= 0.001].sort_values("weight", ascending=False, kind="stable")

    def settings(self) -> dict[str, Any]:
        return {"weights": dict(self.largest().itertuples(index=False))}

    def __str__(self) -> str:
        first = int(self.weights.argmax())
        return (
            f"a mixture of sources and periods, led by {self.components[first]} "
            f"({percent(self.weights[first], 2)})"
        )


def fit_mixtures(table: WordTable, folds: Sequence[Fold]) -> list[Mixture]:
    """For each fold, the weights that make its held-out text most likely."""
    components = [_Components.of(fold.history) for fold in folds]
    held_out, widths = [fold.held_out for fold in folds], [len(each.names) for each in components]
    depth = _TARGET_WORDS // table.partitions.count + 1

    def target_words(counts: WordCounts) -> Iterator[Message]:
        for number, each in enumerate(components):
            is_known = by_word(counts.tf, each.parts >= 0) > 0
            tokens = np.where(is_known, by_word(counts.tf, held_out[number]), 0)
            words = Scores.of(tokens).best(depth).words
            tf = in_parts(counts.tf, words, each.parts, each.members.shape[1])
            chances = (sparse.csr_matrix(each.shares) @ tf.T).tocoo()
            words = words[chances.col]
            values = {"tokens": tokens[words], "component": chances.row, "chance": chances.data}
            if len(words):
                yield Message(_CHANCES, number, counts.table(words, **values))

    def weigh(number: int, tables: Tables) -> Iterator[Message]:
        rows = tables[_CHANCES]
        # By spelling, as the order of a sum must not depend on that of the tasks.
        words = pc.rank(rows.names(escaped=False), tiebreaker="dense").to_numpy().astype(int) - 1
        tokens = np.zeros(words.max() + 1)
        tokens[words] = rows["tokens"]
        entries = rows["chance"], (words, rows["component"])
        weights = likeliest_weights(
            sparse.csr_matrix(entries, (len(tokens), widths[number])), tokens
        )
        fold = np.full(len(weights), number)
        yield Message(_WEIGHTS, number, Grams.of_numbers(fold=fold, weight=weights))

    receivers = Partitions(len(folds))
    weighed = for_each_partition(
        [table.map(target_words, [_CHANCES])], receivers, weigh, [_WEIGHTS]
    )
    found = collect_summaries(weighed, {_WEIGHTS: unchanged}, receivers).get(_WEIGHTS)
    mixtures = []
    for number, each in enumerate(components):
        weights = np.eye(len(each.names))[0]  # if no held-out word is known: the whole text
        if found is not None and number in found["fold"]:
            weights = found["weight"][found["fold"] == number]
        mixtures.append(Mixture(weights, each.names))
    return mixtures


def likeliest_weights(chances: sparse.csr_matrix, counts: np.ndarray) -> np.ndarray:
    """By expectation-maximisation, from each word's chance under each component."""
    weights, before = np.full(chances.shape[1], 1 / chances.shape[1]), -np.inf
    shares = counts / counts.sum()
    for _ in range(_ROUNDS):
        mixed = chances @ weights
        weights = weights * (chances.T @ (shares / mixed))
        if (likelihood := shares @ np.log(mixed)) - before < _TOLERANCE:
            break
        before = likelihood
    return weights
