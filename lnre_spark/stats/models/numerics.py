"""Integrals and special functions that keep their digits where the textbook forms lose them."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.special import gammainc, gammaincc, gammaln, kve

from lnre_spark.stats.frequency.arrays import Array, Values

Integrand = Callable[[Array], Array]

# Debye's polynomials u_k(p) / p^k in p^2, highest power first (DLMF 10.41.10).
_DEBYE = (
    np.array([-5, 3]) / 24,
    np.array([385, -462, 81]) / 1152,
    np.array([-425425, 765765, -369603, 30375]) / 414720,
)


def integral(f: Integrand, low: Values, high: Values, nodes: int) -> Array:
    """Gauss-Legendre quadrature over arrays of intervals; `f` gets the nodes on a new last axis."""
    points, weights = _legendre(nodes)
    width = np.asarray(high - low)
    return f(np.asarray(low)[..., None] + width[..., None] * points) @ weights * width


def power_integral(s: Values, low: Values, high: Values) -> Array:
    r""":math:`\int_{low}^{high} u^{s-1} du`, also where `s` is close to 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        log_ratio = np.log(low) - np.log(high)
        largest = np.where(s > 0, high, low) ** s
        return np.where(high > low, -largest * np.expm1(np.abs(s) * log_ratio) / np.abs(s), 0.0)


def gamma_share(s: Values, low: Values, high: Values) -> Array:
    """The mass that the gamma distribution of shape `s` has between `low` and `high`."""
    below = gammainc(s, low)
    share = np.asarray(gammainc(s, high) - below)
    if (below > 0.99).any():  # two numbers close to 1: subtract the upper tails instead
        s, low, high, far = np.broadcast_arrays(s, low, high, below > 0.99)
        share[far] = gammaincc(s[far], low[far]) - gammaincc(s[far], high[far])
    return share


def log_scaled_bessel_k(order: Values, z: Values) -> Array:
    r""":math:`\ln(e^z K_\nu(z))`, also where that overflows."""
    result = np.asarray(np.log(kve(order, z)))
    failed = ~np.isfinite(result)
    if failed.any():
        order, z = (np.abs(a[failed]) for a in np.broadcast_arrays(order, z))
        size = np.hypot(order, z)
        terms = (np.polyval(u, (order / size) ** 2) / (-size) ** k for k, u in enumerate(_DEBYE, 1))
        uniform = order * np.arcsinh(order / z) - order**2 / (size + z)
        uniform += np.log(np.pi / (2 * size)) / 2 + np.log(np.abs(1 + sum(terms)))
        near_zero = gammaln(order) - np.log(2) + order * np.log(2 / z) + z
        result[failed] = np.where(size > 70, uniform, near_zero)
    return result


@cache
def _legendre(nodes: int) -> tuple[Array, Array]:
    points, weights = np.polynomial.legendre.leggauss(nodes)
    return (points + 1) / 2, weights / 2
