"""The ranking that `vocab` is asked for, and the slices that it needs."""

from __future__ import annotations

from dataclasses import dataclass

from lnre_spark.corpus.timeline import Clock
from lnre_spark.errors import InputError
from lnre_spark.vocabulary.folds import fold_origins, folded_timeline
from lnre_spark.vocabulary.recipes import Decay, Frequency, Window
from lnre_spark.vocabulary.slicing import Slicing
from lnre_spark.vocabulary.survey import Survey

_GROUPS = 20


@dataclass(frozen=True)
class RankingRequest:
    """A `kind` of ranking; `fixed` if its settings are given, so that nothing is tuned."""

    kind: str
    fixed: Frequency | None = None

    def slicing(self, survey: Survey) -> Slicing:
        """The coarsest that this ranking can be made from."""
        clock, needs_dates = survey.clock, self.kind in ("window", "decay")
        if needs_dates and not clock.dated:
            raise InputError(
                f"the {self.kind} ranking needs two different dates in the training text; "
                "name their column with --date"
            )
        if not needs_dates and clock.start_of_held_out() is None:
            clock = Clock.of(survey.training, by_date=False)  # nearly all text has the first date
        by_day = isinstance(self.fixed, Window | Decay)
        timeline = clock.cut(clock.times) if by_day else folded_timeline(clock)
        sources = survey.sources if self.kind in ("auto", "mixture", "regression") else ()
        # Intervals are needed only in the two folds that choose and try a ranking.
        grouped_from = min(fold_origins(timeline)[:2], default=0)
        return Slicing(timeline, sources, groups=_GROUPS, grouped_from=grouped_from)
