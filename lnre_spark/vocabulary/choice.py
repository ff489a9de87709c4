"""Choosing a ranking on held-out text, and trying the choice on text that it has not seen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from lnre_spark.corpus.sizes import to_date
from lnre_spark.corpus.timeline import Timeline
from lnre_spark.errors import InputError
from lnre_spark.vocabulary.coverage import Question, groups_of, measure
from lnre_spark.vocabulary.folds import Fold, training_folds
from lnre_spark.vocabulary.intervals import change
from lnre_spark.vocabulary.mixture import fit_mixtures
from lnre_spark.vocabulary.recipes import Frequency, Ranking, candidates, together
from lnre_spark.vocabulary.regression import fit_regressions
from lnre_spark.vocabulary.table import WordTable


@dataclass(frozen=True, eq=False)
class Plan:
    """Which text tunes what.

    The final ranking is tuned on `tuning`, newest fold first. If there is a test text, it is the
    `trial` and the final ranking is tried on it. Otherwise the trial is part of `tuning`, and a
    second ranking, tuned in the same way on `trial_tuning`, stands in for the final one.
    """

    tuning: list[Fold]
    trial: Fold | None
    trial_tuning: list[Fold] | None = None

    @classmethod
    def of(cls, table: WordTable) -> Plan:
        end, target = table.grid.test_period, table.periods == table.grid.target_period
        tuning = [Fold(end, target)] if target.any() else training_folds(table)
        if table.is_test.any():
            return cls(tuning, Fold(end, table.is_test))
        if not target.any():
            return cls(tuning, tuning[0], tuning[1:]) if tuning else cls([], None)
        half = target & (groups_of(table, target) % 2 == 1)
        if not half.any():
            return cls(tuning, None)
        return cls(tuning, Fold(end, half), [Fold(end, target & ~half)])

    def trial_text(self, timeline: Timeline) -> str:
        """What the trial is, unless it is a test text."""
        if self.trial is None:
            return "no text"
        if self.trial.origin == len(timeline):
            return "half of the target's documents"
        if timeline.dated:
            return f"the text from {to_date(timeline.first[self.trial.origin])} on"
        return "documents drawn at random"


@dataclass(frozen=True, eq=False)
class Choice:
    """The `final` ranking, and the one `on_trial` in its place, with its `rivals` there."""

    final: Ranking
    on_trial: Ranking
    rivals: list[Ranking] = field(default_factory=list)


def choose(table: WordTable, plan: Plan, kind: str, size: int) -> Choice:
    """Tune a ranking of this kind for lists of about `size` words."""
    stands_in = plan.trial_tuning is not None
    folds = plan.tuning[:1] + (plan.trial_tuning or [])[:1]
    if kind == "mixture":
        if not folds:
            raise InputError("there is too little text to weight a mixture on; give --target")
        return _choice([[mixture] for mixture in fit_mixtures(table, folds)], stands_in)

    # A regression is judged on a fold by the next one, which has not learnt from that fold.
    wanted = {"auto": len(folds) + 1, "regression": len(folds)}.get(kind, 0)
    regressions = fit_regressions(table, plan.tuning, wanted) if wanted else []
    if kind == "regression":
        if not regressions:
            raise InputError("there is too little text for a regression; use --ranking auto")
        return _choice([[regression] for regression in regressions], stands_in)

    kinds = ("window", "decay") if kind == "auto" else (kind,)
    recipes = [candidates(table.grid.timeline, fold.origin, kinds) for fold in folds]
    lists = [together(each, table, fold.origin) for each, fold in zip(recipes, folds, strict=True)]
    judged = list(zip(regressions[1:], folds, strict=False))
    all_lists = [*lists, *(each.lists(table, fold.origin) for each, fold in judged)]
    questions = [
        Question(each, np.array([size]), groups_of(table, fold.held_out))
        for each, fold in zip(all_lists, folds * 2, strict=False)
    ]
    missed = [answer.at(size) for answer in measure(table, questions)] if folds else []

    standings: list[list[Ranking]] = []
    for number, tried in enumerate(recipes):
        best = int(missed[number].sum(axis=1).argmin())
        standing: list[Ranking] = [tried[best]]
        if number < len(judged):
            wins = _keeps_up(missed[len(folds) + number][0], missed[number][best])
            standing.insert(0 if wins else 1, regressions[number])
        standings.append(standing)
    return _choice(standings, stands_in)


def _keeps_up(regression: np.ndarray, recipe: np.ndarray) -> bool:
    """The recipe is the best of many on this very text, so only a clear lead counts."""
    behind = change(regression, recipe)
    return bool(behind.value <= np.nan_to_num(behind.margin))


def _choice(standings: Sequence[list[Ranking]], stands_in: bool) -> Choice:
    """From the final standing and the trial's, best first. With nothing to tune on: frequency."""
    untuned: list[Ranking] = [Frequency()]
    final, trial = [*standings, untuned, untuned][:2]
    on_trial, *rivals = trial if stands_in else final
    return Choice(final[0], on_trial, rivals)
