"""Bounded least squares in two or three unknowns.

scipy's solver spends a millisecond on each step and half a second on its import; the models
evaluate a point and all its derivatives in one batch in less.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from lnre_spark.stats.frequency.arrays import Array

BatchResiduals = Callable[[Array], Array]  # a row of residuals for each row of coordinates

_DIFFERENCE = 1e-6
_TOLERANCE = 1e-10
_MOST_STEPS = 300


class Box(NamedTuple):
    low: Array
    high: Array
    step: Array


class Minimum(NamedTuple):
    cost: float
    x: Array
    converged: bool


def costs_at(residuals: BatchResiduals, points: Array) -> Array:
    """The sum of squares at each point; infinite where it cannot be computed."""
    costs = np.sum(residuals(points) ** 2, axis=1)
    return np.where(np.isnan(costs), np.inf, costs)


def minimise(residuals: BatchResiduals, start: Array, box: Box) -> Minimum:
    """Gauss-Newton steps from `start`, each within a trusted box that grows and shrinks.

    Where a fit is poor, Gauss-Newton misjudges the curvature and zigzags. So the missing part is
    learned from the gradients, and used whenever it foretold the last step better (as in NL2SOL).
    """
    x, radius = start, 1.0
    cost, gradient, curvature = _quadratic_at(residuals, x, box)
    if not np.isfinite(cost):
        return Minimum(np.inf, x, False)
    missing, corrected = np.zeros_like(curvature), False
    for _ in range(_MOST_STEPS):
        low = np.maximum((box.low - x) / box.step, -radius)
        high = np.minimum((box.high - x) / box.step, radius)
        step, promised = _best_step(gradient, curvature + corrected * missing, low, high)
        if promised <= _TOLERANCE * (cost + _TOLERANCE):
            if not corrected:
                return Minimum(cost, x, True)
            corrected = False
            continue
        trial = np.clip(x + step * box.step, box.low, box.high)
        there = _quadratic_at(residuals, trial, box)
        gain = cost - there[0]
        surprise = -step @ (2 * gradient + curvature @ step) - gain
        corrected = abs(surprise - step @ missing @ step) < abs(surprise) / 2
        if gain > 0:
            missing = _learned(missing, step, there[1] - gradient, there[2])
            x, (cost, gradient, curvature) = trial, there
        if gain < 0.25 * promised:
            radius = np.abs(step).max() / 3
        elif gain > 0.6 * promised:
            radius = min(max(radius, 2 * np.abs(step).max()), 4.0)
    return Minimum(cost, x, False)


def _quadratic_at(residuals: BatchResiduals, x: Array, box: Box) -> tuple[float, Array, Array]:
    """The cost, and half its gradient and curvature in units of `box.step`."""
    nudge = np.where(x + _DIFFERENCE * box.step > box.high, -_DIFFERENCE, _DIFFERENCE)
    rows = residuals(np.vstack([x, x + np.diag(nudge * box.step)]))
    jacobian = (rows[1:] - rows[0]) / nudge[:, None]
    cost, curvature = float(rows[0] @ rows[0]), jacobian @ jacobian.T
    return cost if np.isfinite(cost + curvature.sum()) else np.inf, jacobian @ rows[0], curvature


def _learned(missing: Array, step: Array, change: Array, curvature: Array) -> Array:
    """The missing curvature, updated so that it explains the `change` of gradient over `step`."""
    if change @ step <= 0:
        return np.zeros_like(missing)
    unexplained, along = change - (curvature + missing) @ step, change / (change @ step)
    update = np.outer(unexplained - (unexplained @ step) / 2 * along, along)
    return missing + update + update.T


def _best_step(gradient: Array, curvature: Array, low: Array, high: Array) -> tuple[Array, float]:
    """The quadratic's minimum in a box, and its gain: every face is tried, as there are few."""
    sides, identity = _faces(len(gradient))
    steady = curvature + identity * (1e-13 * np.abs(curvature) + 1e-100)
    matrices = np.where(sides[:, :, None] == 0, steady, identity)
    targets = np.choose(sides, (-gradient, low, high))
    steps = np.clip(np.linalg.solve(matrices, targets[..., None])[..., 0], low, high)
    gains = -np.sum(steps * (2 * gradient + steps @ curvature), axis=1)
    best = np.nanargmax(gains)
    return steps[best], gains[best]


@cache
def _faces(unknowns: int) -> tuple[Array, Array]:
    """Each unknown is free (0), at its lower side (1) or at its upper side (2)."""
    return np.array(list(product(range(3), repeat=unknowns))), np.eye(unknowns)
