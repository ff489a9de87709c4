"""The integral of a density with one peak, and its inverse, where neither has a closed form."""

import numpy as np

from lnre_spark.stats.frequency.arrays import Array
from lnre_spark.stats.models.numerics import Integrand, integral

_PANELS, _NODES = 2048, 6
_UNDERFLOW = 700  # exp(-700) is about the smallest float


class Tabulated:
    """The running integral of ``exp(log_density(x))``, for a density within `low` and `high`."""

    def __init__(self, log_density: Integrand, low: float, high: float) -> None:
        self._log_density = log_density
        for _ in range(4):  # each round narrows a sharp peak's range up to a thousandfold
            self._edges = np.linspace(low, high, _PANELS + 1)
            with np.errstate(over="ignore"):
                heights = log_density(self._edges)
            first, last = np.flatnonzero(heights >= heights.max() - _UNDERFLOW)[[0, -1]]
            if last - first > _PANELS / 2:
                break
            low, high = self._edges[[max(first - 1, 0), min(last + 1, _PANELS)]]
        self._peak = heights.max()
        self._sums = np.append(0, np.cumsum(self._area(self._edges[:-1], self._edges[1:])))

    def share_below(self, x: Array) -> Array:
        """The share of the whole integral that lies below `x`."""
        x = np.clip(x, self._edges[0], self._edges[-1])
        panel = np.searchsorted(self._edges, x, side="right") - 1
        return (self._sums[panel] + self._area(self._edges[panel], x)) / self._sums[-1]

    def quantile(self, share: Array) -> Array:
        """The `x` below which `share` of the integral lies."""
        area = share * self._sums[-1]
        panel = np.clip(np.searchsorted(self._sums, area) - 1, 0, _PANELS - 1)
        start, end = self._edges[panel], self._edges[panel + 1]
        x = (start + end) / 2
        for _ in range(8):  # Newton's method within the panel
            excess = self._sums[panel] + self._area(start, x) - area
            x = np.clip(x - excess / np.maximum(self._density(x), 1e-300), start, end)
        return x

    def _density(self, x: Array) -> Array:
        with np.errstate(over="ignore"):
            return np.exp(self._log_density(x) - self._peak)

    def _area(self, start: Array, end: Array) -> Array:
        return integral(self._density, start, end, _NODES)
