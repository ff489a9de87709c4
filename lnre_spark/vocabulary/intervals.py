"""Intervals over test documents, which hashing has dealt into independent groups."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from lnre_spark.vocabulary.units import percent


@dataclass(frozen=True)
class Estimate:
    """A share, and the half-width of its 95% interval: NaN if the text is too little to tell."""

    value: float
    margin: float

    @property
    def low(self) -> float:
        return self.value - self.margin

    @property
    def high(self) -> float:
        return self.value + self.margin

    @property
    def is_clear(self) -> bool:
        """Whether the interval excludes zero."""
        return abs(self.value) > self.margin

    def times(self, factor: float) -> Estimate:
        return Estimate(self.value * factor + 0.0, self.margin * abs(factor))

    def widened(self, variance: float, freedom: int) -> Estimate:
        """With an independent error, whose variance has that many degrees of freedom."""
        return Estimate(self.value, math.hypot(self.margin, _margin(variance, freedom)))

    def as_dict(self) -> dict[str, float]:
        return {"value": self.value, "low": self.low, "high": self.high}

    def interval(self) -> str:
        if math.isnan(self.margin):
            return "too few test documents for an interval"
        return f"95%: {percent(self.low)} to {percent(self.high)}"

    def __str__(self) -> str:
        return f"{percent(self.value)} ({self.interval()})"


def ratio(parts: np.ndarray, wholes: np.ndarray, comparisons: int = 1) -> Estimate:
    r"""The ratio of two sums over :math:`G` groups of documents.

    For the most striking of several `comparisons`, the interval is widened by Bonferroni's rule.

    Notes
    -----
    .. math:: R = \frac{\sum a_g}{\sum b_g}, \qquad
        \mathrm{Var}(R) = \frac{G}{G - 1} \frac{\sum (a_g - R b_g)^2}{(\sum b_g)^2}
    """
    total, groups = float(wholes.sum()), len(wholes)
    if total == 0:
        return Estimate(math.nan if parts.any() else 0.0, math.nan)
    value = float(parts.sum()) / total
    variance = float(((parts - value * wholes) ** 2).sum()) / total**2 * groups / max(groups - 1, 1)
    return Estimate(value, _margin(variance, groups - 1, comparisons))


def change(missed: np.ndarray, reference: np.ndarray, comparisons: int = 1) -> Estimate:
    """How many more OOV tokens one list has than another, as a share, on the same documents."""
    return ratio(missed - reference, reference, comparisons)


def jackknifed(value: float, without_each_group: np.ndarray) -> Estimate:
    groups = len(without_each_group)
    return Estimate(value, _margin(float(without_each_group.var()) * (groups - 1), groups - 1))


def _margin(variance: float, freedom: int, comparisons: int = 1) -> float:
    if freedom < 1:
        return math.nan
    return float(stdtrit(freedom, 1 - 0.025 / comparisons)) * math.sqrt(variance)
