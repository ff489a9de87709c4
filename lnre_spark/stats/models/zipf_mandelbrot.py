"""The Zipf-Mandelbrot models (Evert 2004)."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from scipy.special import factorial, gammaln

from lnre_spark.errors import InputError
from lnre_spark.stats.frequency.arrays import Array, Values, plain
from lnre_spark.stats.models.base import Coordinate, Model, log_or_least
from lnre_spark.stats.models.numerics import gamma_share, integral, power_integral

_EXPONENT = Coordinate("alpha", 1e-12, 1 - 1e-12, 0.1, (0.1, 0.35, 0.55, 0.75, 0.93))
_CEILING = Coordinate("B", -12, 120, 2, (5,))  # ln(n (B - A))
_TERMS = np.arange(1, 17)
_SERIES = -((-1.0) ** _TERMS) / factorial(_TERMS)  # of 1 - exp(-u)
_CERTAIN = 40.0  # a type that is expected this often is seen


class _PowerLaw(Model):
    r""":math:`g(\pi) = C \pi^{-\alpha-1}` between A and B."""

    if TYPE_CHECKING:
        alpha: Values
        A: Values
        B: Values

    @property
    def C(self) -> Values:
        r"""The constant :math:`(1 - \alpha) / (B^{1-\alpha} - A^{1-\alpha})`."""
        return plain(1 / power_integral(1 - self.alpha, self.A, self.B))

    @property
    def S(self) -> Values:
        r""":math:`(C / \alpha)(A^{-\alpha} - B^{-\alpha})`, which is infinite for ZM."""
        return plain(self.C * power_integral(-self.alpha, self.A, self.B))

    @property
    def repeat_rate(self) -> float:
        return float(self.C * power_integral(2 - self.alpha, self.A, self.B))

    def _EV(self, n: Values) -> Array:
        # The closed form cancels as alpha nears 0 or 1. So, in u = n pi: a series for
        # rare types, quadrature for the middle, and a plain count of the frequent ones.
        low, high, alpha = np.broadcast_arrays(n * self.A, n * self.B, self.alpha)
        power = alpha[..., None]
        rare = power_integral(_TERMS - power, low[..., None], np.minimum(high, 1)[..., None])
        start, end = np.log(np.minimum(np.maximum([low, high], 1), _CERTAIN))
        middle = integral(lambda x: -np.expm1(-np.exp(x)) * np.exp(-power * x), start, end, 24)
        frequent = power_integral(-alpha, np.maximum(low, _CERTAIN), high)
        return self.C * n**alpha * (rare @ _SERIES + middle + frequent)

    def _EVm(self, m: Values, n: Values) -> Array:
        s = m - self.alpha
        scale = self.C * n**self.alpha * np.exp(gammaln(s) - gammaln(m + 1))
        return scale * gamma_share(s, n * self.A, n * self.B)

    def log_density(self, log_p: Array) -> Array:
        return np.log(self.C) - self.alpha * log_p

    def log_support(self, m: float = 1) -> tuple[float, float]:
        return np.log(self.A or 1e-300), np.log(self.B)

    def _types_above(self, p: Array) -> Array:
        return self.C * power_integral(-self.alpha, np.maximum(p, self.A), self.B)

    def _mass_below(self, p: Array) -> Array:
        return self.C * power_integral(1 - self.alpha, self.A, np.minimum(p, self.B))

    def _probability_at_rank(self, rank: Array) -> Array:
        log_fall = np.log1p(rank * self.alpha * self.B**self.alpha / self.C) / self.alpha
        return np.maximum(self.B * np.exp(-log_fall), self.A)

    def _probability_at_mass(self, share: Array) -> Array:
        s = 1 - self.alpha
        above = (1 - share) * s / (self.C * self.B**s)
        # Two forms of ln(1 - above); each keeps its digits in one half of the range.
        log_rest = np.where(
            above < 0.5,
            np.log1p(-np.minimum(above, 0.5)),
            log_or_least(share + (1 - share) * (self.A / self.B) ** s),
        )
        return np.maximum(self.B * np.exp(log_rest / s), self.A)


@dataclass(frozen=True)
class ZM(_PowerLaw):
    r"""The Zipf-Mandelbrot model, with infinitely many types.

    .. math:: g(\pi) = C \pi^{-\alpha-1} \text{ for } 0 < \pi \le B, \quad 0 < \alpha < 1
    """

    alpha: float
    B: float

    name = "zm"
    title = "ZM"
    ranges: ClassVar = {"alpha": (0, 1), "B": (0, np.inf)}
    coordinates = (_EXPONENT, _CEILING)
    A = 0.0

    @classmethod
    def params_at(cls, x: Array, n: float, fixed: Mapping[str, float]) -> dict[str, Values]:
        return {"alpha": x[0], "B": np.exp(x[1]) / n, **fixed}


@dataclass(frozen=True)
class FZM(_PowerLaw):
    r"""The finite Zipf-Mandelbrot model, in which no type is rarer than A.

    .. math:: g(\pi) = C \pi^{-\alpha-1} \text{ for } A \le \pi \le B, \quad 0 < \alpha < 1
    """

    alpha: float
    A: float
    B: float

    name = "fzm"
    title = "fZM"
    ranges: ClassVar = {"alpha": (0, 1), "A": (0, np.inf), "B": (0, np.inf)}
    coordinates = (_EXPONENT, Coordinate("A", -100, 6, 2, (-9, -4, -2, -0.5, 1)), _CEILING)

    @classmethod
    def check(cls, params: Mapping[str, float]) -> None:
        super().check(params)
        if params.get("A", 0) >= params.get("B", np.inf):
            raise InputError(f"A is {params['A']:g} and B {params['B']:g}; fZM needs A < B")

    @classmethod
    def params_at(cls, x: Array, n: float, fixed: Mapping[str, float]) -> dict[str, Values]:
        A = fixed.get("A", 1 / (n * np.exp(-x[1]) + 1.000001 / fixed.get("B", np.inf)))
        return {"alpha": x[0], "A": A, "B": A * 1.000001 + np.exp(x[2]) / n, **fixed}
