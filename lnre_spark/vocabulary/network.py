"""Negative-binomial regression, with a small neural network to correct it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

_DISPERSION = 0.2  # variance = mean + dispersion * mean², so that no burst of a word dominates
_RIDGE, _NEWTON_STEPS = 10.0, 7
_NETWORKS, _HIDDEN, _SEED = 6, 16, 0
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
        logs = self.constant + z @ self.slopes
        for start in range(0, len(z), _CACHED_ROWS):
            rows = slice(start, start + _CACHED_ROWS)
            hidden = z[rows] @ self.inner
            hidden += self.bias
            logs[rows] += np.maximum(hidden, 0, out=hidden) @ self.outer
        return _exp(logs)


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
    inputs = np.column_stack([np.ones(len(z)), z @ whiten])
    columns = (each.astype(np.float32) for each in (inputs, counts, start, weights))
    inner, outer, slopes = _fit_networks(*columns)

    # Their mean is steadier than any one of them, and is itself a network.
    inner, slopes = np.hstack(list(inner)), slopes.mean(axis=0).ravel()
    return CountModel(
        centre,
        scale,
        constant=linear[0] + slopes[0],
        slopes=linear[1:] + whiten @ slopes[1:],
        inner=whiten @ inner[1:],
        bias=inner[0],
        outer=outer.ravel().astype(float) / _NETWORKS,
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


def _fit_networks(
    inputs: np.ndarray, counts: np.ndarray, start: np.ndarray, weights: np.ndarray
) -> list[np.ndarray]:
    """Adam on mini-batches, from networks that add nothing to `start`. The first input is 1.

    They learn side by side, each from batches of its own: the first axis is the network.
    """
    random, width = np.random.default_rng(_SEED), inputs.shape[1]
    inner = random.normal(0, (width - 1) ** -0.5, (_NETWORKS, width, _HIDDEN)).astype(np.float32)
    inner[:, 0] = random.normal(0, 0.5, (_NETWORKS, _HIDDEN))
    outer, slopes = (np.zeros((_NETWORKS, size, 1), np.float32) for size in (_HIDDEN, width))
    parameters = [inner, outer, slopes]
    means, squares = ([np.zeros_like(each) for each in parameters] for _ in range(2))
    decay = np.full((width, 1), _WEIGHT_DECAY, np.float32)
    decay[0] = 0
    targets = np.column_stack([counts, start, weights / (weights.mean() * _BATCH)])
    for step in range(_STEPS):
        rows = random.integers(len(inputs), size=(_NETWORKS, _BATCH))
        batch, own = inputs.take(rows, axis=0), targets.take(rows, axis=0)
        hidden = batch @ inner
        is_active = hidden > 0
        hidden *= is_active
        expected = _exp(own[..., 1:2] + hidden @ outer + batch @ slopes)
        errors = own[..., 2:] * _gradient(expected, own[..., :1])
        by_input = (batch * errors).swapaxes(1, 2)
        gradients = [
            by_input @ is_active.astype(np.float32) * outer.swapaxes(1, 2) + decay * inner,
            hidden.swapaxes(1, 2) @ errors + _WEIGHT_DECAY * outer,
            batch.swapaxes(1, 2) @ errors + decay * slopes,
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
