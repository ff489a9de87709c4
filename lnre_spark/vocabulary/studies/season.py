"""Does text from the same month of the year make a better list?"""

import calendar
import dataclasses

import numpy as np
import pandas as pd

from lnre_spark.vocabulary.coverage import Coverage, numbered
from lnre_spark.vocabulary.intervals import Estimate, change
from lnre_spark.vocabulary.lists import Sums
from lnre_spark.vocabulary.studies.design import Design, Study, Unsupported
from lnre_spark.vocabulary.table import WordTable
from lnre_spark.vocabulary.units import percent

_FEWEST_MONTHS, _SHORTEST_SPAN_DAYS = 4, 330


class Season(Design):
    """Each test document is scored by the list of its own month and by those of the others."""

    name = "season"

    def __init__(self, table: WordTable) -> None:
        super().__init__(table)
        self.need_dates()
        month = self.cells["month"].to_numpy()
        dated = self.training & (month > 0)
        tokens = np.bincount(month[dated], self.cell_tokens[dated], 13)
        self.months = np.flatnonzero(tokens >= np.median(tokens[tokens > 0]) / 3)
        if np.count_nonzero(tokens) == 1:
            raise Unsupported("the dates are yearly: all fall in the same month")
        if self.timeline.last[-1] - self.timeline.first[1] < _SHORTEST_SPAN_DAYS:
            raise Unsupported("in less than a year of text, season cannot be told from recency")
        if len(self.months) < _FEWEST_MONTHS:
            raise Unsupported(f"only {len(self.months)} months of the year have enough text")
        parts = numbered(month, dated & np.isin(month, self.months))
        self.lists = Sums.each(self.equal_samples(parts))
        names = [calendar.month_abbr[number] for number in self.months]
        self.labels = pd.DataFrame({"list": names, "month": self.months})

        # The test text is kept apart by month as well as by group.
        self.in_group = np.eye(self.groups.max() + 1)[self.groups[table.is_test]]
        self.own = self.months[:, None] == month[table.is_test]
        self.groups = numbered(np.arange(len(month)), table.is_test)

    def conclude(self, coverage: Coverage, size: int) -> Study:
        effect = self._own_month(coverage.at(size))
        grouped = dataclasses.replace(
            coverage, missed=coverage.missed @ self.in_group, tokens=coverage.tokens @ self.in_group
        )
        missed = grouped.at(size)
        rates = missed.sum(axis=1) / grouped.tokens.sum()
        if not self.own.any():
            finding = (
                f"The months' lists miss {percent(rates.min())} to {percent(rates.max())} of the "
                "test text, which has no month in common with them."
            )
        elif effect.is_clear and effect.value < 0:
            finding = (
                f"Season matters: a list from the test text's own month has "
                f"{effect.times(-1)} fewer OOV tokens than one from another month."
            )
        else:
            finding = (
                f"No benefit of season was found: a list from the test text's own month changes "
                f"the OOV tokens by {effect}."
            )
        return self.study(grouped, size, missed.mean(axis=0), effect, finding)

    def _own_month(self, missed: np.ndarray) -> Estimate:
        """From the missed tokens by list and test cell."""
        count, matched = len(self.months), self.own.any(axis=0)
        if not missed[:, matched].any():
            return Estimate(np.nan, np.nan)
        missed, own = missed[:, matched], self.own[:, matched]
        in_group = self.in_group[matched][:, self.in_group[matched].any(axis=0)]
        others = (missed * ~own).sum(axis=0) / (count - 1)
        effect = change((missed * own).sum(axis=0) @ in_group, others @ in_group)

        # Lists also differ by the luck of their sample, which shows outside their own month.
        expected = ~own @ others
        luck = (missed * ~own).sum(axis=1)[expected > 0] / expected[expected > 0]
        if len(luck) < 2:
            return effect
        shares = own @ others / others.sum()
        contrast = shares - (1 - shares) / (count - 1)
        return effect.widened(float(luck.var(ddof=1) * (contrast**2).sum()), len(luck) - 1)
