"""Choosing on held-out text: the final ranking, and the one that stands in for it on trial."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lnre_spark.errors import InputError
from lnre_spark.vocabulary.coverage import Question, answer, groups_of
from lnre_spark.vocabulary.folds import Fold, Folds
from lnre_spark.vocabulary.intervals import change
from lnre_spark.vocabulary.lists import Lists
from lnre_spark.vocabulary.mixture import fit_mixtures
from lnre_spark.vocabulary.recipes import Frequency, Ranking, candidates, lists_of
from lnre_spark.vocabulary.regression import Regression, fit_regressions
from lnre_spark.vocabulary.table import WordTable

# The rankings that were tuned on one fold, best first.
Standing = list[Ranking]


@dataclass(frozen=True, eq=False)
class Choice:
    """The `final` ranking, and those to put `on_trial`: the first in its place, then its rivals."""

    final: Ranking
    on_trial: Standing


def choose(table: WordTable, folds: Folds, kind: str, size: int) -> Choice:
    """Tune a ranking of this kind for lists of about `size` words."""
    deciding = folds.deciding()
    if kind == "mixture":
        if not deciding:
            raise InputError("there is too little text to weight a mixture on; give --target")
        standings: list[Standing] = [[mixture] for mixture in fit_mixtures(table, deciding)]
    elif kind == "regression":
        standings = [[each] for each in fit_regressions(table, folds.tuning, len(deciding))]
        if not standings:
            raise InputError("there is too little text for a regression; use --ranking auto")
    elif kind == "auto":
        regressions = fit_regressions(table, folds.tuning, len(deciding) + 1)
        standings = _standings(table, deciding, ("window", "decay"), regressions, size)
    else:
        standings = _standings(table, deciding, (kind,), [], size)

    untuned: Standing = [Frequency()]
    final = standings[0] if standings else untuned
    # Plain frequency has nothing to tune, so it needs no stand-in, whose gain would not be its own.
    if not folds.needs_stand_in or final[0] == Frequency():
        return Choice(final[0], final[:1] if folds.needs_stand_in else final)
    return Choice(final[0], standings[1] if len(standings) > 1 else untuned)


def _standings(
    table: WordTable,
    folds: Sequence[Fold],
    kinds: Sequence[str],
    regressions: Sequence[Regression],
    size: int,
) -> list[Standing]:
    """For each fold, its best recipe and, before or after that, its regression."""
    if not folds:
        return []

    def question(lists: Lists, fold: Fold) -> Question:
        return Question(lists, np.array([size]), groups_of(table, fold.held_out))

    recipes = [candidates(fold.history, kinds) for fold in folds]
    questions = [
        question(lists_of(own, fold.history), fold)
        for own, fold in zip(recipes, folds, strict=True)
    ]
    # A fold's regression has learnt from that fold, so the next one is judged in its place.
    for regression, fold in zip(regressions[1:], folds, strict=False):
        questions.append(question(regression.lists(fold.history), fold))
    missed = [coverage.at(size) for coverage in answer(table, questions)]
    by_recipes, by_regressions = missed[: len(folds)], missed[len(folds) :]

    standings: list[Standing] = []
    for number, own in enumerate(recipes):
        best = int(by_recipes[number].sum(axis=1).argmin())
        if number >= len(by_regressions):
            standings.append([own[best]])
        elif _keeps_up(by_regressions[number][0], by_recipes[number][best]):
            standings.append([regressions[number], own[best]])
        else:
            standings.append([own[best], regressions[number]])
    return standings


def _keeps_up(regression: np.ndarray, recipe: np.ndarray) -> bool:
    """The recipe is the best of many on this very text, so only a clear lead counts."""
    behind = change(regression, recipe)
    return bool(behind.value <= np.nan_to_num(behind.margin))
