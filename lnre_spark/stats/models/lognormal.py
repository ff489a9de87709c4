"""The lognormal model (Carroll 1967)."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import exprel, gammaln, wrightomega

from lnre_spark.stats.frequency.arrays import Array, Values, plain
from lnre_spark.stats.models.base import Coordinate, Model
from lnre_spark.stats.models.numerics import integral

_LOG_ROOT_2PI = np.log(2 * np.pi) / 2
_DROP = 32.0  # integrands are followed until they have fallen by exp(-32)


@dataclass(frozen=True)
class Lognormal(Model):
    r"""The logarithm of a random token's probability is normal, with mean `mu` and sd `sigma`.

    .. math:: g(\pi) = \frac{1}{\sigma \sqrt{2 \pi_0} \, \pi^2}
        \exp\left(-\frac{(\ln\pi - \mu)^2}{2\sigma^2}\right), \quad \pi_0 = 3.14\ldots
    """

    mu: float
    sigma: float

    name = "lognormal"
    title = "lognormal"
    ranges: ClassVar = {"mu": (-300, 300), "sigma": (1e-6, 25)}
    coordinates = (
        Coordinate("sigma", 0.01, 20, 0.5, (0.3, 1, 1.7, 2.5, 3.5, 5, 8, 13)),
        Coordinate("mu", -20, 150, 2, (3,)),  # mu + ln(n)
    )

    @classmethod
    def params_at(cls, x: Array, n: float, fixed: Mapping[str, float]) -> dict[str, Values]:
        return {"mu": x[1] - np.log(n), "sigma": x[0], **fixed}

    @property
    def S(self) -> Values:
        r""":math:`\exp(\sigma^2 / 2 - \mu)`."""
        return plain(np.exp(self.sigma**2 / 2 - self.mu))

    @property
    def repeat_rate(self) -> float:
        return float(np.exp(self.mu + self.sigma**2 / 2))

    def _EV(self, n: Values) -> Array:
        # In u = ln(n pi) the integrand is a normal density around `centre` where u < 0, and
        # one around centre - sigma² where u > 0. The trapezoid rule converges geometrically.
        centre, sigma = (a[..., None] for a in np.broadcast_arrays(self.mu + np.log(n), self.sigma))
        z, step = np.linspace(-9, 9, 41 + 50 * int(np.ceil(sigma.max(initial=0))), retstep=True)
        u = np.clip(0, centre - sigma**2, centre) + sigma * z
        log_normal = -(((u - centre) / sigma) ** 2) / 2 - _LOG_ROOT_2PI
        return n * step * (np.exp(log_normal) * exprel(-np.exp(u))).sum(axis=-1)

    def _EVm(self, m: Values, n: Values) -> Array:
        # The integrand is log-concave in u = ln(n pi): integrate outwards from its peak.
        centre, variance = self.mu + np.log(n), np.asarray(self.sigma**2)
        omega = wrightomega(np.log(variance) + centre + (m - 1) * variance)
        rate = np.maximum(omega / variance, 1e-300)
        peak = np.where(omega > 1, np.log(rate), centre + (m - 1) * variance - omega)
        log_height = (m - 1) * peak - rate - (peak - centre) ** 2 / (2 * variance) - gammaln(m + 1)

        def relative(d: Array) -> Array:
            return np.exp(rate[..., None] * (d - np.expm1(d)) - d * d / (2 * variance[..., None]))

        normal_reach = np.sqrt(2 * _DROP * variance)
        poisson_reach = _DROP / rate + np.sqrt(2 * _DROP / rate)
        left = integral(relative, -np.minimum(normal_reach, poisson_reach), 0, nodes=40)
        right = integral(relative, 0, np.minimum(normal_reach, np.log1p(poisson_reach)), nodes=40)
        return n * np.exp(log_height - _LOG_ROOT_2PI) * (left + right) / self.sigma

    def log_density(self, log_p: Array) -> Array:
        z = (log_p - self.mu) / self.sigma
        return -(z**2) / 2 - log_p - np.log(self.sigma) - _LOG_ROOT_2PI

    def log_support(self, m: float = 1) -> tuple[float, float]:
        low = self.mu - self.sigma**2 - 38 * self.sigma
        return max(low, -700), min(self.mu + (m - 1) * self.sigma**2 + 38 * self.sigma, 700)
