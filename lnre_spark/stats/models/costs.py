"""How far a model is from a spectrum, over V and the classes V1 to VM.

Every cost is a sum of squared residuals. A function here takes a batch of models, with parameters
of shape (models, 1, 1), the observed (V, V1, ..., VM) and N, and returns one row per model.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

import numpy as np

from lnre_spark.stats.frequency.arrays import Array
from lnre_spark.stats.frequency.spectrum import Spectrum
from lnre_spark.stats.models.base import Model, split_chance

Residuals = Callable[[Model, Array, float], Array]


def observed_counts(spectrum: Spectrum, m_max: int) -> Array:
    return np.append(float(spectrum.V), spectrum.Vm(np.arange(1, m_max + 1)))


def errors(models: Model, observed: Array, n: float) -> Array:
    expected = models.moments(np.arange(1, len(observed)), np.array([[n]]))
    return observed - np.concatenate(expected, axis=-1).reshape(-1, len(observed))


def errors_and_covariance(models: Model, observed: Array, n: float) -> tuple[Array, Array]:
    r"""Observed minus expected (V, V1, ..., VM), and their covariance matrix.

    .. math:: Cov(V, V_m) = 2^{-m} E[V_m(2n)], \quad
        Cov(V_m, V_k) = [m = k] E[V_m(n)] - \binom{m+k}{m} 2^{-m-k} E[V_{m+k}(2n)]
    """
    size = len(observed)
    moments = models.moments(np.arange(1, 2 * size - 1), np.array([[n], [2 * n]]))
    once, twice = np.concatenate(moments, axis=-1).reshape(-1, 2, 2 * size - 1).swapaxes(0, 1)
    classes, weights = _covariance_terms(size)
    covariance = twice[:, classes] * weights
    diagonal = covariance.reshape(len(once), -1)[:, :: size + 1]
    diagonal[:, 1:] += once[:, 1:size]
    diagonal[:, 0] -= once[:, 0]
    # Where all types are expected within the classes, V is their sum and the matrix singular.
    diagonal += 1e-10 * np.maximum(once[:, :1], observed[0])
    return observed - once[:, :size], covariance


def multivariate_chi_squared(models: Model, observed: Array, n: float) -> Array:
    r"""Errors freed of their correlation: the squares add up to :math:`X^2 = e^T R^{-1} e`."""
    error, covariance = errors_and_covariance(models, observed, n)
    # The Cholesky factor of R, bordered by e, has the wanted L⁻¹e as its last row.
    bordered = np.full((len(error), len(observed) + 1, len(observed) + 1), 1e300)
    bordered[:, :-1, :-1] = covariance
    bordered[:, -1, :-1] = bordered[:, :-1, -1] = error
    return _cholesky(bordered)[:, -1, :-1]


def chi_squared(models: Model, observed: Array, n: float) -> Array:
    """The classes and the rest of V as if independent, each with a variance of at least 9."""
    error, covariance = errors_and_covariance(models, observed, n)
    variance = np.diagonal(covariance, axis1=1, axis2=2).copy()
    for values in (error, variance):
        values[:, 0] -= values[:, 1:].sum(axis=1)
    return error / np.sqrt(np.maximum(variance, 9))


def mean_square(models: Model, observed: Array, n: float) -> Array:
    return errors(models, observed, n) / np.sqrt(len(observed))


def linear(models: Model, observed: Array, n: float) -> Array:
    return np.sqrt(np.abs(errors(models, observed, n)))


def smooth_linear(models: Model, observed: Array, n: float) -> Array:
    return (1 + errors(models, observed, n) ** 2) ** 0.25


LEAST_SQUARES: dict[str, Residuals] = {
    "gof": multivariate_chi_squared,
    "chisq": chi_squared,
    "mse": mean_square,
    "exact": mean_square,  # on as many counts as there are parameters
}
WITH_CORNERS: dict[str, Residuals] = {"linear": linear, "smooth.linear": smooth_linear}


@cache
def _covariance_terms(size: int) -> tuple[Array, Array]:
    m, k = np.indices((size, size))
    return m + k, np.where(m * k == 0, 1, -1) * split_chance(m, k)


def _cholesky(matrices: Array) -> Array:
    """The factor of each matrix, or NaN where it has none."""
    try:
        return np.linalg.cholesky(matrices)
    except np.linalg.LinAlgError:
        if len(matrices) == 1:
            return np.full_like(matrices, np.nan)
        return np.concatenate([_cholesky(matrix[None]) for matrix in matrices])
