"""The ranking by a mixture of sources and periods, weighted to resemble a target text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from lnre_spark.vocabulary.blocks import Arrays, joined
from lnre_spark.vocabulary.coverage import best_rows
from lnre_spark.vocabulary.folds import Fold
from lnre_spark.vocabulary.lists import Lists, Sums
from lnre_spark.vocabulary.shards import Shard, summed
from lnre_spark.vocabulary.table import WordTable, collect, for_each_key
from lnre_spark.vocabulary.units import percent

_ERA_ENDS = (0.05, 0.15, 0.4)  # ages, as shares of the tokens
_ERAS = ("the newest 5%", "5% to 15% back", "15% to 40% back", "older text")
_MOST_CROSSED_SOURCES = 40
_TARGET_WORDS = 20_000  # the target's most frequent words decide the weights
_ROUNDS, _TOLERANCE = 300, 1e-7
_FLOOR = 1e-6  # the least weight of the whole text, so that no word is lost


@dataclass(frozen=True, eq=False)
class _Components:
    """Each cell's part is its source and era; each component is a row of `members`."""

    names: list[str]
    parts: np.ndarray
    members: np.ndarray
    part_tokens: np.ndarray

    @classmethod
    def before(cls, origin: int, table: WordTable) -> _Components:
        timeline, seen = table.grid.timeline, table.periods < origin
        sources = [*table.grid.sources, "other sources" if table.grid.sources else "all sources"]
        eras = _ERAS if timeline.dated else ("any time",)
        era_of = np.searchsorted(_ERA_ENDS[: len(eras) - 1], timeline.ages(origin))
        cell_eras = era_of[np.where(seen, table.periods, 0)]
        parts = np.where(seen, table.cells["source"] * len(eras) + cell_eras, -1)
        count = len(sources) * len(eras)
        if len(sources) <= _MOST_CROSSED_SOURCES:
            names, rows = [f"{source}, {era}" for source in sources for era in eras], np.eye(count)
        else:
            source, era = np.divmod(np.arange(count), len(eras))
            names = [*sources, *(f"all sources, {name}" for name in eras)]
            rows = np.vstack([np.eye(len(sources))[:, source], np.eye(len(eras))[:, era]])
        tokens = np.bincount(parts[seen], table.cells["tokens"].to_numpy()[seen], count)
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

    def lists(self, table: WordTable, origin: int) -> Lists:
        components = _Components.before(origin, table)
        weights = np.r_[max(self.weights[0], _FLOOR), self.weights[1:]]
        return Sums(components.parts, (weights @ components.shares)[None])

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
    components = [_Components.before(fold.origin, table) for fold in folds]
    depth = _TARGET_WORDS // table.shard_count + 1

    def target_words(shard: Shard) -> Iterator[tuple[int, Arrays]]:
        for number, (fold, each) in enumerate(zip(folds, components, strict=True)):
            counts = (shard.tf @ fold.held_out.astype(float)) * (shard.tf @ (each.parts >= 0) > 0)
            rows = best_rows(counts, depth)
            in_parts = summed(shard.tf[rows], each.parts, each.members.shape[1])
            chances = in_parts @ sparse.csr_matrix(each.shares.T)
            entries = {"chances": chances.data, "components": chances.indices}
            yield number, {"counts": counts[rows], "widths": np.diff(chances.indptr), **entries}

    def weigh(number: int, blocks: list[Arrays]) -> Iterator[tuple[int, Arrays]]:
        counts, starts = joined(blocks, "counts"), np.r_[0, joined(blocks, "widths").cumsum()]
        entries = joined(blocks, "chances"), joined(blocks, "components"), starts
        chances = sparse.csr_matrix(entries, (len(counts), len(components[number].names)))
        yield number, {"weights": likeliest_weights(chances, counts)}

    answers = collect(for_each_key(table.ask(target_words), len(folds), weigh))
    return [Mixture(answers[n][0]["weights"], each.names) for n, each in enumerate(components)]


def likeliest_weights(chances: sparse.csr_matrix, counts: np.ndarray) -> np.ndarray:
    """By expectation-maximisation, from each word's chance under each component."""
    weights, before = np.full(chances.shape[1], 1 / chances.shape[1]), -np.inf
    if not len(counts):
        return np.eye(len(weights))[0]
    shares = counts / counts.sum()
    for _ in range(_ROUNDS):
        mixed = chances @ weights
        weights = weights * (chances.T @ (shares / mixed))
        if (likelihood := shares @ np.log(mixed)) - before < _TOLERANCE:
            break
        before = likelihood
    return weights
