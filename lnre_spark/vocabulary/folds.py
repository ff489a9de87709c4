"""Folds: stretches of text that a ranking is tried on, seeing only what came before."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from lnre_spark.corpus.timeline import HELD_OUT_PERCENT, Clock, Timeline
from lnre_spark.vocabulary.table import WordTable

FOLDS = 6
_SHARE = HELD_OUT_PERCENT / 100
_RECENT_CUTS = _SHARE * np.array([1 / 8, 1 / 4, 1 / 2, 3 / 4])
_OLDER_PERIODS = 16


@dataclass(frozen=True, eq=False)
class Fold:
    """A ranking sees the periods before `origin`, and is tried on the cells in `held_out`."""

    origin: int
    held_out: np.ndarray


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
    return clock.cut(starts + older + recent * clock.dated)


def fold_origins(timeline: Timeline) -> list[int]:
    return np.searchsorted(timeline.first, fold_starts(timeline.clock)).tolist()


def training_folds(table: WordTable) -> list[Fold]:
    """Newest first."""
    origins, periods = fold_origins(table.grid.timeline), table.periods
    ends = [table.grid.test_period, *origins]
    return [
        Fold(origin, (origin <= periods) & (periods < end))
        for origin, end in zip(origins, ends, strict=False)
    ]
