"""Plots of OOV rates. Each takes arrays, draws on `ax` or on new axes, and returns them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from lnre_spark.report.style import (
    COLOURS,
    LINES,
    compact_ticks,
    legend_above,
    literal,
    new_axes,
    percent_ticks,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_oov_curves(
    curves: Mapping[str, tuple[ArrayLike, ArrayLike]], *, ax: Axes | None = None
) -> Axes:
    """OOV rate against list size, from the sizes and rates under each label."""
    ax = new_axes() if ax is None else ax
    for number, (label, (sizes, rates)) in enumerate(curves.items()):
        ax.plot(sizes, rates, label=literal(label), linestyle=LINES[number % len(LINES)])
    ax.set(xscale="log", xlabel="words in the list", ylabel="OOV rate")
    rates = np.concatenate([np.ravel(rates) for _, rates in curves.values()])
    _rate_axis(ax, rates.min(), rates.max())
    if len(curves) > 1:
        legend_above(ax)
    return ax


def plot_rates(
    x: ArrayLike,
    rates: ArrayLike,
    band: tuple[ArrayLike, ArrayLike],
    xlabel: str,
    *,
    best: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The OOV rates of lists of one size, with their interval."""
    ax = new_axes(3.2) if ax is None else ax
    ax.fill_between(x, *band, color=COLOURS[0], alpha=0.15, linewidth=0)
    ax.plot(x, rates, marker="o", markersize=4, color=COLOURS[0])
    if best is not None:
        point = np.asarray(x)[best], np.asarray(rates)[best]
        ax.plot(*point, "D", markersize=8, color=COLOURS[1], label="best")
        legend_above(ax)
    ax.set(xlabel=xlabel, ylabel="OOV rate")
    percent_ticks(ax)
    return ax


def plot_rates_by_size(tokens: ArrayLike, rates: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """A dot per list, however many there are."""
    ax = new_axes(3.4) if ax is None else ax
    ax.plot(tokens, rates, "o", markersize=4, alpha=0.7)
    ax.set(xscale="log", xlabel="tokens behind the list", ylabel="OOV rate")
    _rate_axis(ax, np.min(rates), np.max(rates))
    return ax


def _rate_axis(ax: Axes, lowest: float, highest: float) -> None:
    if lowest > 0 and highest > 3 * lowest:
        ax.set_yscale("log")
    compact_ticks(ax)
    percent_ticks(ax)
