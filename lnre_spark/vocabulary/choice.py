"""Choosing on held-out text: the final ranking, and the one that stands in for it on trial."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lnre_spark.errors import InputError
from lnre_spark.vocabulary.coverage import Question, answer, groups_of
from lnre_spark.vocabulary.folds import Fold, Folds
from lnre_spark.vocabulary.intervals import change
from lnre_spark.vocabulary.mixture import fit_mixtures
from lnre_spark.vocabulary.recipes import Frequency, Ranking, candidates, lists_of
from lnre_spark.vocabulary.regression import Regression, fit_regressions
from lnre_spark.vocabulary.table import WordTable
from lnre_spark.vocabulary.trial import Curves

# The rankings that were tuned on one fold, best first.
Standing = list[Ranking]


@dataclass(frozen=True, eq=False)
class Choice:
    """The `final` ranking, and those to put `on_trial`: the first in its place, then its rivals."""

    final: Ranking
    on_trial: Standing


class _Best(NamedTuple):
    recipe: Frequency
    missed: np.ndarray  # tokens, by group


def choose(curves: Curves, folds: Folds, kind: str, find_size: Callable[[], int]) -> Choice:
    """Tune a ranking of this kind, for lists of about the size that `find_size` gives."""
    table, deciding = curves.table, folds.deciding()
    standings: list[Standing]
    if kind == "mixture":
        if not deciding:
            raise InputError("there is too little text to weight a mixture on; give --target")
        standings = [[mixture] for mixture in fit_mixtures(table, deciding)]
    elif kind == "regression":
        regressions = fit_regressions(table, folds.tuning, len(deciding)).result()
        if not regressions:
            raise InputError("there is too little text for a regression; use --ranking auto")
        standings = [[regression] for regression in regressions]
    elif kind == "auto":
        fitting = fit_regressions(table, folds.tuning, len(deciding) + 1)
        size = find_size()
        recipes = _best_recipes(table, deciding, ("window", "decay"), size)
        standings = _with_regressions(curves, folds, recipes, fitting.result(), size)
    else:
        standings = [[each.recipe] for each in _best_recipes(table, deciding, (kind,), find_size())]

    untuned: Standing = [Frequency()]
    final = standings[0] if standings else untuned
    if not folds.needs_stand_in:
        return Choice(final[0], final)
    if final[0] == Frequency():  # it has nothing tuned, and a stand-in's gain would not be its own
        return Choice(final[0], untuned)
    return Choice(final[0], standings[1] if len(standings) > 1 else untuned)


def _best_recipes(
    table: WordTable, folds: Sequence[Fold], kinds: Sequence[str], size: int
) -> list[_Best]:
    """One for each fold."""
    recipes = [candidates(fold.history, kinds) for fold in folds]
    questions = [
        Question(lists_of(own, fold.history), np.array([size]), groups_of(table, fold.held_out))
        for own, fold in zip(recipes, folds, strict=True)
    ]
    found = []
    for own, coverage in zip(recipes, answer(table, questions) if folds else [], strict=True):
        missed = coverage.at(size)
        best = int(missed.sum(axis=1).argmin())
        found.append(_Best(own[best], missed[best]))
    return found


def _with_regressions(
    curves: Curves,
    folds: Folds,
    recipes: Sequence[_Best],
    regressions: Sequence[Regression],
    size: int,
) -> list[Standing]:
    """For each deciding fold, its best recipe and, before or after that, its regression."""
    # A fold's regression has learnt from that fold, so the next one is judged in its place.
    judged: list[tuple[Ranking, Fold]] = list(zip(regressions[1:], folds.deciding(), strict=False))
    # The trial's curves come with the same Spark job, which is faster than a job of their own.
    on_trial: list[tuple[Ranking, Fold]] = []
    if folds.trial and judged:
        contenders: Standing = [recipes[-1].recipe, regressions[len(judged) - 1], Frequency()]
        on_trial = [(each, folds.trial) for each in contenders]
    coverages = curves.of(judged + on_trial)

    standings: list[Standing] = []
    for number, (recipe, missed) in enumerate(recipes):
        if number >= len(judged):
            standings.append([recipe])
        elif _keeps_up(coverages[number].at(size)[0], missed):
            standings.append([regressions[number], recipe])
        else:
            standings.append([recipe, regressions[number]])
    return standings


def _keeps_up(regression: np.ndarray, recipe: np.ndarray) -> bool:
    """The recipe is the best of many on this very text, so only a clear lead counts."""
    behind = change(regression, recipe)
    return bool(behind.value <= np.nan_to_num(behind.margin))
