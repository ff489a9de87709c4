"""The search for a model's parameters. It draws no random numbers, so a rerun repeats it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import product

import numpy as np

from lnre_spark.stats.frequency.arrays import Array
from lnre_spark.stats.frequency.spectrum import Spectrum
from lnre_spark.stats.models.base import Model
from lnre_spark.stats.models.costs import Residuals, observed_counts
from lnre_spark.stats.models.least_squares import BatchResiduals, Box, Minimum, costs_at, minimise


class Search:
    """The space of a family's free parameters, for one spectrum and its first `m_max` classes."""

    def __init__(
        self, family: type[Model], spectrum: Spectrum, m_max: int, fixed: Mapping[str, float]
    ) -> None:
        self.family, self.fixed, self.n = family, fixed, float(spectrum.N)
        self.observed = observed_counts(spectrum, m_max)
        self._is_free = np.array([axis.name not in fixed for axis in family.coordinates])
        self.axes = [axis for axis in family.coordinates if axis.name not in fixed]
        self.box = Box(*np.array([(a.low, a.high, a.step) for a in self.axes]).reshape(-1, 3).T)

    def models_at(self, points: Array) -> Model:
        """A batch with one model for each row of `points`."""
        x = np.zeros((len(self._is_free), len(points), 1, 1))
        x[self._is_free, :, 0, 0] = points.T
        return self.family.batch(self.family.params_at(x, self.n, self.fixed))

    def model_at(self, x: Array) -> Model:
        params = self.models_at(x[None]).params
        return self.family(**{name: np.asarray(value).item() for name, value in params.items()})

    def residuals(self, cost: Residuals) -> BatchResiduals:
        return lambda points: cost(self.models_at(points), self.observed, self.n)

    def least_squares(self, cost: Residuals) -> Minimum:
        """The minimum reached from the best point of a grid, or from others if that is in doubt."""
        residuals, starts = self.residuals(cost), self._starts()
        starts = starts[np.argsort(costs_at(residuals, starts), kind="stable")]
        best = self._slide_to_bounds(residuals, minimise(residuals, starts[0], self.box))
        if not best.converged or self.at_bounds(best.x):
            # Near a bound the cost is flat, and may hide a better minimum further in.
            for start in starts[[len(starts) // 8, len(starts) // 3]]:
                other = minimise(residuals, start, self.box)
                if other.cost < best.cost * (1 - 1e-9):
                    best = self._slide_to_bounds(residuals, other)
        return best

    def simplex(self, cost: Callable[[Model], float], start: Array) -> Minimum:
        """Nelder and Mead's search, for costs with corners. It restarts until it gains nothing."""
        from scipy.optimize import minimize

        def cost_at(x: Array) -> float:
            value = cost(self.model_at(np.clip(x, self.box.low, self.box.high)))
            return value if np.isfinite(value) else np.inf

        best = Minimum(cost_at(start), start, False)
        for _ in range(8):
            inwards = np.where(best.x > (self.box.low + self.box.high) / 2, -1, 1) * self.box.step
            corners = np.vstack([best.x, best.x + np.diag(inwards / 4)])
            options = {"initial_simplex": corners, "xatol": 1e-7, "fatol": np.inf}
            found = minimize(cost_at, best.x, method="Nelder-Mead", options=options)
            settled = found.fun >= best.cost - 1e-7 * abs(best.cost)
            best = Minimum(found.fun, np.clip(found.x, self.box.low, self.box.high), settled)
            if settled:
                break
        return best

    def at_bounds(self, x: Array) -> tuple[str, ...]:
        """The parameters that `x` puts at an end of their range."""
        gaps = np.minimum(x - self.box.low, self.box.high - x) / self.box.step
        return tuple(axis.name for axis, gap in zip(self.axes, gaps, strict=True) if gap < 1e-6)

    def _starts(self) -> Array:
        """A grid of shapes, each with the scale at which it expects about the observed V."""
        points = np.array(list(product(*(axis.starts for axis in self.axes))), dtype=float)
        if self._is_free[-1]:
            nudge = np.eye(len(self.axes))[-1] * 0.01
            for _ in range(4):  # Newton's method; EV falls as the last coordinate rises
                types = self.models_at(np.vstack([points, points + nudge])).EV(self.n)
                here, there = np.log(types / self.observed[0]).reshape(2, -1)
                step = np.nan_to_num(here * 0.01 / np.maximum(here - there, 1e-9))
                points[:, -1] += np.clip(step, -4, 30)
                points = np.clip(points, self.box.low, self.box.high)
        return points

    def _slide_to_bounds(self, residuals: BatchResiduals, found: Minimum) -> Minimum:
        """Move a parameter to its bound if that costs nothing: the data do not determine it."""
        for bound in self.box.low, self.box.high:
            moved = np.where(np.eye(len(bound), dtype=bool), bound, found.x)
            costs = np.where(bound == found.x, np.inf, costs_at(residuals, moved))
            if costs.min() <= found.cost * (1 + 1e-9):
                found = Minimum(costs.min(), moved[costs.argmin()], found.converged)
        return found
