"""What `vocab` is asked for, checked before any text is read."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass

from lnre_spark.errors import InputError
from lnre_spark.vocabulary.cells import Grid
from lnre_spark.vocabulary.folds import fold_origins, folded_timeline
from lnre_spark.vocabulary.recipes import Decay, Frequency, Window
from lnre_spark.vocabulary.survey import Survey
from lnre_spark.vocabulary.units import Time, parse_days, parse_rate

_GROUPS = 20


@dataclass(frozen=True)
class Request:
    """A `kind` of ranking; `fixed` if its settings are given, so that nothing is tuned."""

    kind: str
    fixed: Frequency | None = None

    @classmethod
    def of(
        cls,
        ranking: str,
        window: Time | None,
        half_life: Time | None,
        leak: str | float | None,
        has_target: bool,
    ) -> Request:
        given = {}
        if window is not None:
            given["--window"] = cls("window", Window(parse_days(window, "--window")))
        if half_life is not None:
            given["--half-life"] = cls("decay", Decay(parse_days(half_life, "--half-life")))
        if leak is not None:
            given["--leak"] = cls("decay", Decay.from_leak(parse_rate(leak, "--leak")))
        if has_target:
            given["--target"] = cls("mixture")
        if not any(each.kind == ranking for each in given.values()) and ranking != "auto":
            fixed = Frequency() if ranking == "frequency" else None
            given[f"--ranking {ranking}"] = cls(ranking, fixed)
        if len(given) > 1:
            raise InputError(f"{' and '.join(given)} ask for different rankings; give one of them")
        return next(iter(given.values()), cls("auto"))

    def grid(self, found: Survey) -> Grid:
        """The coarsest cells that this ranking can be made from."""
        clock = found.clock
        if self.kind in ("window", "decay") and not clock.dated:
            raise InputError(
                f"the {self.kind} ranking needs two different dates in the training text; "
                "name their column with --date"
            )
        by_day = self.fixed is not None and self.kind != "frequency"
        timeline = clock.cut(clock.times) if by_day else folded_timeline(clock)
        uses_sources = self.kind in ("auto", "mixture", "regression")
        grid = Grid(timeline, found.sources if uses_sources else ())
        # Intervals are needed in the folds that choose and try a ranking.
        origins = fold_origins(timeline)[:2]
        return dataclasses.replace(grid, groups=_GROUPS, grouped_from=min(origins, default=0))
