"""Folds: stretches of text that a ranking is tried on, seeing only what came before."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lnre_spark.corpus.timeline import HELD_OUT_PERCENT, Clock, Timeline
from lnre_spark.vocabulary.slicing import TRAINING
from lnre_spark.vocabulary.survey import Survey
from lnre_spark.vocabulary.table import History, WordTable

FOLDS = 6
_SHARE = HELD_OUT_PERCENT / 100
_RECENT_CUTS = _SHARE * np.array([1 / 8, 1 / 4, 1 / 2, 3 / 4])
_OLDER_PERIODS = 16


@dataclass(frozen=True, eq=False)
class Fold:
    """A list is made from the `history`, and tried on the slices that are `held_out`."""

    history: History
    held_out: np.ndarray


@dataclass(frozen=True, eq=False)
class Folds:
    """Which text tunes what.

    The final ranking is tuned on `tuning`, newest fold first. If there is a test text, it is the
    `trial`, and the final ranking is tried on it. Otherwise the trial is part of `tuning`, and a
    second ranking, tuned in the same way on `stand_in_tuning`, is tried in place of the final one.
    """

    tuning: list[Fold]
    trial: Fold | None = None
    stand_in_tuning: list[Fold] | None = None

    @classmethod
    def of(cls, table: WordTable, survey: Survey) -> Folds:
        everything, target = table.all_training(), table.is_target
        tuning = [Fold(everything, target)] if target.any() else _training_folds(table)
        if table.is_test.any():
            return cls(tuning, Fold(everything, table.is_test))
        if survey.holdout is None or not tuning:
            return cls(tuning)
        if not target.any():
            return cls(tuning, tuning[0], tuning[1:])
        history = table.before(everything.origin)
        half = target & np.isin(table.column("group"), survey.trial_percentiles)
        return cls(tuning, Fold(history, half), [Fold(history, target & ~half)])

    @property
    def needs_stand_in(self) -> bool:
        return self.stand_in_tuning is not None

    def deciding(self) -> list[Fold]:
        """The fold that chooses the final ranking, then any that chooses its stand-in."""
        return self.tuning[:1] + (self.stand_in_tuning or [])[:1]


def fold_starts(clock: Clock) -> list[int]:
    """When the newest 5% starts, then the newest 5% of what comes before it, and so on."""
    starts: list[int] = []
    while len(starts) < FOLDS:
        start = clock.start_of_held_out(starts[-1] if starts else np.inf)
        if start is None:
            break
        starts.append(start)
    return starts


def folded_timeline(clock: Clock) -> Timeline:
    """Periods that no fold cuts through, and that are short just before each one."""
    starts = fold_starts(clock)
    ends = [np.inf, *starts]
    recent = [clock.start_of_newest(share, end) for end in ends for share in _RECENT_CUTS]
    shares = np.arange(1, _OLDER_PERIODS) / _OLDER_PERIODS
    older = [clock.start_of_newest(share, ends[-1]) for share in shares]
    return clock.cut(starts + older + (recent if clock.dated else []))


def fold_origins(timeline: Timeline) -> list[int]:
    return np.searchsorted(timeline.first, fold_starts(timeline.clock)).tolist()


def _training_folds(table: WordTable) -> list[Fold]:
    """Newest first."""
    timeline, periods = table.slicing.timeline, table.column("period")
    is_training = table.column("role") == TRAINING
    folds, end = [], len(timeline)
    for origin in fold_origins(timeline):
        held_out = is_training & (origin <= periods) & (periods < end)
        if held_out.any():  # it may have held only copies
            folds.append(Fold(table.before(origin), held_out))
        end = origin
    return folds
