"""95% prediction intervals, calibrated on held-out text."""

from __future__ import annotations

import numpy as np

from lnre_spark.stats.forecast.constants import Spread
from lnre_spark.stats.forecast.sample import TextSample
from lnre_spark.stats.forecast.thinning import Expected
from lnre_spark.stats.frequency.arrays import Z95, Array

VALIDATED_FACTOR = 100
_WIDENING = 0.1  # for each step of u past the validated factor
_WIDEST = 30.0
_MOST_NOISE = 3.0


def log_margin(spread: Spread, noise: Array | float, units: Array | float, u: Array) -> Array:
    r"""How far an interval reaches below the forecast's logarithm; above, it is `skew` times that.

    With c the hapaxes' relative standard error, from their spread over documents, its square is

    .. math:: c^{2\,power} (fresh^2 e^{-u/2} + own^2 + trend^2 u^2) + near^2 u^2 + far^2 u^4.
    """
    ahead = np.maximum(u, 0)
    chance = spread.fresh**2 * np.exp(-u / 2) + spread.own**2 + (spread.trend * ahead) ** 2
    drift = (spread.near * ahead) ** 2 + (spread.far * ahead**2) ** 2
    variance = noise**2 + (spread.few / units) ** 2  # a few documents may agree by chance
    margin = np.sqrt(variance**spread.power * chance + drift)
    beyond = np.maximum(u - np.log(VALIDATED_FACTOR), 0)
    return np.minimum(margin * (1 + _WIDENING * beyond), _WIDEST)


def least_margins(sample: TextSample, counts: Expected, u: Array) -> tuple[Array, Array]:
    """The margins of types, and of hapaxes, that Poisson noise in both samples alone gives.

    `log_margin` is calibrated on whole corpora. A word class may have only dozens of hapaxes,
    whose chance variation, and that of the trend 1 - 2 f2 / f1, is carried forward.
    """
    f1, f2 = sample.in_units(1) + 1, sample.in_units(2) + 1
    new, hapaxes = counts.types - sample.types.sum(), counts.document_hapaxes + 1
    trend = (2 * f2 / f1 * np.maximum(u, 0)) ** 2 * (1 / f1 + 1 / f2)
    averaged = np.exp(np.minimum(u, 0))  # a smaller size is the mean of many parts of the sample
    of_types = np.where(u > 0, (f1 + new) ** 2 / f1 + trend * new**2 / 4, averaged * hapaxes)
    of_hapaxes = np.where(u > 0, 1 / f1 + trend, averaged / hapaxes)
    variances = (of_types + hapaxes) / np.maximum(counts.types, 1) ** 2, of_hapaxes + 1 / hapaxes
    return tuple(Z95 * np.sqrt(variances).clip(max=_MOST_NOISE))
