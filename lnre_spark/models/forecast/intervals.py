"""95% prediction intervals, calibrated on held-out text."""

from __future__ import annotations

import numpy as np

from lnre_spark.frequency.arrays import Array
from lnre_spark.models.forecast.constants import Spread

VALIDATED_FACTOR = 100
_WIDENING = 0.1  # for each step of u past the validated factor
_WIDEST = 30.0


def log_margin(spread: Spread, noise: Array | float, units: Array | float, u: Array) -> Array:
    r"""How far an interval reaches below the forecast's logarithm; above, it is `skew` times that.

    .. math:: c^{2p} (k_1^2 e^{-u/2} + k_2^2 + k_3^2 u^2) + k_4^2 u^2 + k_5^2 u^4

    is its square. c is the hapaxes' relative standard error, from their spread over documents.
    The terms are the chance in the fresh sample and in ours, its effect on the trend, and two for
    the trend's own error.
    """
    ahead = np.maximum(u, 0)
    chance = spread.fresh**2 * np.exp(-u / 2) + spread.own**2 + (spread.trend * ahead) ** 2
    drift = (spread.near * ahead) ** 2 + (spread.far * ahead**2) ** 2
    variance = noise**2 + (spread.few / units) ** 2  # a few documents may agree by chance
    margin = np.sqrt(variance**spread.power * chance + drift)
    beyond = np.maximum(u - np.log(VALIDATED_FACTOR), 0)
    return np.minimum(margin * (1 + _WIDENING * beyond), _WIDEST)
