"""The generalised inverse Gauss-Poisson model (Sichel 1971)."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import gammaln

from lnre_spark.stats.frequency.arrays import Array, Values, plain
from lnre_spark.stats.models.base import Coordinate, Model
from lnre_spark.stats.models.numerics import integral, log_scaled_bessel_k


@dataclass(frozen=True)
class GIGP(Model):
    r"""A power law that fades out at both ends. `B` and `C` are Sichel's b and c.

    .. math:: g(\pi) = \frac{(2/bc)^{\gamma+1}}{2 K_{\gamma+1}(b)} \, \pi^{\gamma-1}
        \exp\left(-\frac{\pi}{c} - \frac{b^2 c}{4\pi}\right), \quad -1 < \gamma < 0
    """

    gamma: float
    B: float
    C: float

    name = "gigp"
    title = "GIGP"
    ranges: ClassVar = {"gamma": (-1, 0), "B": (1e-100, 1e9), "C": (1e-100, 1e100)}
    coordinates = (
        Coordinate("gamma", -1 + 1e-12, -1e-12, 0.1, (-0.1, -0.35, -0.55, -0.75, -0.93)),
        Coordinate("B", -100, 16, 2, (-9, -4, -2, -0.5, 1.5)),  # ln(n b²c/4), the lower fade
        Coordinate("C", -12, 120, 2, (5,)),  # ln(n c), the upper one
    )

    @classmethod
    def params_at(cls, x: Array, n: float, fixed: Mapping[str, float]) -> dict[str, Values]:
        C = fixed.get("C", np.exp(x[2]) / n)
        return {"gamma": x[0], "B": 2 * np.sqrt(np.exp(x[1]) / (n * C)), "C": C, **fixed}

    @property
    def S(self) -> Values:
        r""":math:`2 K_\gamma(b) / (bc K_{\gamma+1}(b))`."""
        return plain(np.exp(self._log_scale() + log_scaled_bessel_k(self.gamma, self.B)))

    @property
    def repeat_rate(self) -> float:
        first, second = log_scaled_bessel_k(self.gamma + np.array([1, 2]), self.B)
        return float(self.B * self.C / 2 * np.exp(second - first))

    def _EV(self, n: Values) -> Array:
        gamma, b, log_t = np.broadcast_arrays(self.gamma, self.B, np.log1p(self.C * n))
        seen = np.asarray(-np.expm1(_log_decay(gamma, b, log_t)))
        types = np.asarray(self.S * seen)
        few = seen < 0.01
        if few.any():  # the closed form cancels; integrate the growth rate EV1(n) / n instead
            order, b = gamma[few, None] + 1, b[few, None]
            area = integral(lambda v: np.exp(v + _log_decay(order, b, v)), 0, log_t[few], nodes=40)
            types[few] = area / np.broadcast_to(self.C, few.shape)[few]
        return types

    def _EVm(self, m: Values, n: Values) -> Array:
        log_t = np.log1p(self.C * n)
        log_rate = np.log(self.B * self.C * n / 2) - log_t / 2
        return np.exp(
            (self._log_scale() - self.gamma * log_t / 2 - self.B * np.expm1(log_t / 2))
            + (m * log_rate - gammaln(m + 1))
            + log_scaled_bessel_k(m + self.gamma, self.B * np.exp(log_t / 2))
        )

    def log_density(self, log_p: Array) -> Array:
        x = log_p - np.log(self.B * self.C / 2)
        return self._log_scale() - np.log(2) + self.gamma * x - 2 * self.B * np.sinh(x / 2) ** 2

    def log_support(self, m: float = 1) -> tuple[float, float]:
        centre, reach = np.log(self.B * self.C / 2), np.arccosh(1 + (750 + 2 * m) / self.B)
        return centre - reach, centre + reach

    def _log_scale(self) -> Array:
        return np.log(2 / (self.B * self.C)) - log_scaled_bessel_k(self.gamma + 1, self.B)


def _log_decay(order: Array, b: Array, log_t: Array) -> Array:
    r"""The logarithm of :math:`K_\nu(b \sqrt t) / (t^{\nu/2} K_\nu(b))`."""
    scaled = log_scaled_bessel_k(order, b * np.exp(log_t / 2)) - log_scaled_bessel_k(order, b)
    return scaled - b * np.expm1(log_t / 2) - order * log_t / 2
