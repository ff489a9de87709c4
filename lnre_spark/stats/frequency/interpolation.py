"""Binomial interpolation: what a random part of a sample is expected to hold.

Each function takes the frequencies `k` of a spectrum's classes and the share `r` of the tokens
that is kept, and returns an array whose last axis runs over `k`.
"""

import numpy as np

from lnre_spark.stats.frequency.arrays import Array


def chance_seen(k: Array, r: Array) -> Array:
    r""":math:`1 - (1 - r)^k`, the chance that a type of frequency k is in the part."""
    r = r[..., None]
    with np.errstate(all="ignore"):
        chance = -np.expm1(k * np.log1p(-r))  # keeps its digits where r is tiny
        return np.where(r <= 1, chance, 1 - (1 - r) ** k) if (r > 1).any() else chance


def chance_of_frequency(m: Array, k: Array, r: Array) -> Array:
    r""":math:`\binom{k}{m} r^m (1 - r)^{k - m}`, the chance that it is there `m` times."""
    from scipy.special import betaln, xlog1py, xlogy

    m, r = m[..., None], r[..., None]
    rest = np.maximum(k - m, 0)
    log_chance = -np.log1p(k) - betaln(rest + 1, m + 1) + xlogy(m, r)
    log_chance = log_chance + xlog1py(rest, np.where(r <= 1, -r, r - 2))  # |1 - r| either way
    sign = np.where((r > 1) & (rest % 2 == 1), -1, 1)
    with np.errstate(over="ignore"):
        return np.where(k >= m, sign * np.exp(log_chance), 0.0)
