"""Negative-binomial regression, with a small neural network to correct it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

_DISPERSION = 0.2  # variance = mean + dispersion * mean², so that no burst of a word dominates
_RIDGE, _NEWTON_STEPS = 10.0, 7
_NETWORKS, _HIDDEN = 3, 32
_STEPS, _BATCH, _LEARNING_RATE, _WEIGHT_DECAY = 400, 512, 0.02, 0.002
_LARGEST_LOG = 30
_CACHED_ROWS = 512  # so that the hidden layer stays in the processor's cache


@dataclass(frozen=True, eq=False)
class CountModel:
    r"""The log of an expected count, from standardised features :math:`z`.

    Notes
    -----
    .. math:: \log \mu = c + \beta \cdot z + v \cdot \max(0, W z + b)
    """

    centre: np.ndarray
    scale: np.ndarray
    constant: float
    slopes: np.ndarray
    inner: np.ndarray
    bias: np.ndarray
    outer: np.ndarray

    def predict(self, features: np.ndarray) -> np.ndarray:
        z = (features - self.centre) / self.scale
        corrections = [
            np.maximum(rows @ self.inner + self.bias, 0) @ self.outer
            for rows in np.split(z, range(_CACHED_ROWS, len(z), _CACHED_ROWS))
        ]
        return _exp(self.constant + z @ self.slopes + np.concatenate(corrections))


def fit_counts(
    features: np.ndarray, counts: np.ndarray, exposures: np.ndarray, weights: np.ndarray
) -> CountModel:
    """Fit `counts` ≈ `exposures` × prediction. The same rows always give the same model."""
    centre, scale = features.mean(axis=0), np.maximum(features.std(axis=0), 0.3)
    z = (features - centre) / scale
    design = np.column_stack([np.ones(len(z)), z])
    linear = _fit_linear(design, counts, np.log(exposures), weights)

    # The features are nearly collinear; the network learns much faster on whitened ones.
    variances, axes = np.linalg.eigh(np.cov(z.T) + 0.05 * np.eye(z.shape[1]))
    whiten = axes / np.sqrt(variances) @ axes.T
    start = design @ linear + np.log(exposures)
    columns = [each.astype(np.float32) for each in (z @ whiten, counts, start, weights)]
    networks = [_fit_network(columns, seed) for seed in range(_NETWORKS)]

    # Their mean is steadier than any one of them, and is itself a network.
    inner, bias, outer, slopes, constant = zip(*networks, strict=True)
    return CountModel(
        centre,
        scale,
        constant=linear[0] + np.mean(constant),
        slopes=linear[1:] + whiten @ np.mean(slopes, axis=0),
        inner=whiten @ np.hstack(inner),
        bias=np.hstack(bias),
        outer=np.hstack(outer) / _NETWORKS,
    )


def _fit_linear(
    design: np.ndarray, counts: np.ndarray, offsets: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Newton's method, started from the counts themselves."""
    penalty = np.diag([1e-9] + [_RIDGE] * (design.shape[1] - 1))
    logs = np.log(counts + 0.3 * np.median(counts) + 0.3)
    for _ in range(_NEWTON_STEPS):
        means = _exp(logs)
        curvature = weights * means * (1 + _DISPERSION * counts) / (1 + _DISPERSION * means) ** 2
        targets = curvature * (logs - offsets) - weights * _gradient(means, counts)
        rooted = design * np.sqrt(curvature)[:, None]
        slopes = np.linalg.solve(rooted.T @ rooted + penalty, targets @ design)
        logs = design @ slopes + offsets
    return slopes


def _fit_network(columns: list[np.ndarray], seed: int) -> list[np.ndarray]:
    """Adam on mini-batches, from a network that adds nothing to `start`."""
    inputs, counts, start, weights = columns
    random, width = np.random.default_rng(seed), inputs.shape[1]
    initial = [
        random.normal(0, width**-0.5, (width, _HIDDEN)),
        random.normal(0, 0.5, _HIDDEN),
        *map(np.zeros, (_HIDDEN, width, 1)),
    ]
    parameters = inner, bias, outer, slopes, constant = [p.astype(np.float32) for p in initial]
    means, squares = ([np.zeros_like(each) for each in parameters] for _ in range(2))
    weights = weights / (weights.mean() * _BATCH)
    for step in range(_STEPS):
        rows = random.integers(len(inputs), size=_BATCH)
        batch = inputs[rows]
        hidden = np.maximum(batch @ inner + bias, 0)
        expected = _exp(start[rows] + hidden @ outer + batch @ slopes + constant)
        errors = weights[rows] * _gradient(expected, counts[rows])
        hidden_errors = errors[:, None] * outer * (hidden > 0)
        gradients = [
            batch.T @ hidden_errors + _WEIGHT_DECAY * inner,
            hidden_errors.sum(axis=0),
            errors @ hidden + _WEIGHT_DECAY * outer,
            errors @ batch + _WEIGHT_DECAY * slopes,
            errors.sum(keepdims=True),
        ]
        rate = _LEARNING_RATE * min(1, step / 20) * (1 - step / _STEPS)
        for value, mean, square, slope in zip(parameters, means, squares, gradients, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            value -= rate * mean / (np.sqrt(square) + 1e-8)
    return parameters


def _gradient(means: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Of the negative log-likelihood, by the log of the mean."""
    return (means - counts) / (1 + _DISPERSION * means)


def _exp(logs: np.ndarray) -> np.ndarray:
    return np.exp(np.clip(logs, -_LARGEST_LOG, _LARGEST_LOG))
