"""The standard plots, from arrays.

Each draws on `ax` and returns it; call it again with the same `ax` to add a curve. Without `ax` it
makes a figure of its own. `style` goes to matplotlib's `plot`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from lnre_spark.report.style import (
    COLOURS,
    GREY,
    MARKERS,
    compact_ticks,
    legend_above,
    literal,
    new_axes,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_growth(
    n: ArrayLike,
    types: ArrayLike,
    *,
    band: tuple[ArrayLike, ArrayLike] | None = None,
    label: str | None = None,
    log: bool = False,
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """Types against tokens, with a shaded `band` of (low, high) values."""
    ax = ax or new_axes()
    (line,) = ax.plot(n, types, label=_label(label), **style)
    if band is not None:
        low, high = band
        ax.fill_between(n, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
    if log:
        ax.set(xscale="log", yscale="log")
    else:
        ax.update_datalim([(0, 0)])
        line.sticky_edges.x.append(0)
        line.sticky_edges.y.append(0)
        ax.autoscale_view()
    compact_ticks(ax)
    return _finish(ax, "tokens", "types")


def mark_size(n: float, label: str = "sample size", *, ax: Axes) -> Axes:
    """A vertical line at `n` tokens, where observation ends and extrapolation begins."""
    ax.axvline(n, color=GREY, linestyle=":", linewidth=1, label=_label(label))
    ax.legend(edgecolor="none", framealpha=0.9)  # the line may run behind it
    return ax


def plot_spectrum(
    m: ArrayLike, spectra: Mapping[str, ArrayLike], *, log: bool = False, ax: Axes | None = None
) -> Axes:
    """The types in classes `m` for each named spectrum: bars, or points on log axes."""
    ax = ax or new_axes()
    m, width = np.asarray(m), 0.8 / max(len(spectra), 1)
    for index, (name, values) in enumerate(spectra.items()):
        counts = np.asarray(values, dtype=float)
        style: dict[str, Any] = {"label": _label(name), "color": COLOURS[index % len(COLOURS)]}
        if log:
            shape = {"marker": MARKERS[index % len(MARKERS)], "markersize": 4, "fillstyle": "none"}
            ax.loglog(m, np.where(counts > 0, counts, np.nan), linestyle="", **shape, **style)
        else:
            ax.bar(m - 0.4 + (index + 0.5) * width, counts, width, **style)
    if not log and len(m) <= 20:
        ax.set_xticks(m)
        ax.grid(False, axis="x")
    compact_ticks(ax)
    return _finish(ax, "frequency m", "types with that frequency")


def plot_ranking(
    rank: ArrayLike,
    frequency: ArrayLike,
    *,
    label: str | None = None,
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """Zipf's plot: frequency against rank, on log axes."""
    ax = ax or new_axes()
    ax.loglog(rank, frequency, label=_label(label), **style)
    compact_ticks(ax)
    return _finish(ax, "rank", "frequency")


def ranking_steps(m: ArrayLike, counts: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Ranks and frequencies for `plot_ranking`, from ascending classes: two points a class."""
    m, counts = np.asarray(m)[::-1], np.asarray(counts)[::-1]
    last = np.cumsum(counts)
    return np.column_stack([last - counts + 1, last]).ravel(), np.repeat(m, 2)


def plot_density(
    p: ArrayLike,
    density: ArrayLike,
    *,
    quantity: str = "types per decade",
    label: str | None = None,
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """A density or distribution over the probabilities `p` of types, on a log axis."""
    ax = ax or new_axes()
    ax.semilogx(p, density, label=_label(label), **style)
    compact_ticks(ax, "y")
    return _finish(ax, "probability of a type", quantity)


def plot_intervals(
    names: Sequence[str],
    values: ArrayLike,
    band: tuple[ArrayLike, ArrayLike],
    quantity: str,
    *,
    ax: Axes | None = None,
) -> Axes:
    """A row per name, so that long names stay readable."""
    ax = ax or new_axes(0.9 + 0.23 * len(names))
    rows = np.arange(len(names))
    ax.hlines(rows, *band, color=COLOURS[0], alpha=0.4, linewidth=2)
    ax.plot(values, rows, "o", markersize=4, color=COLOURS[0], clip_on=False)
    ax.set_yticks(rows, [literal(name, 32) for name in names])
    ax.set(xlabel=quantity, ylim=(len(names) - 0.5, -0.5))
    compact_ticks(ax, "x")
    return ax


def mark_gap(row: int, left_out: int, *, ax: Axes) -> Axes:
    """Show where `plot_intervals` lacks rows, or the best and worst would look like two kinds."""
    if left_out:
        ax.axhline(row - 0.5, color=GREY, linestyle=":", label=f"{left_out:,} more lie between")
        legend_above(ax)
    return ax


def _label(text: str | None) -> str | None:
    return literal(text) if text else None


def _finish(ax: Axes, xlabel: str, ylabel: str) -> Axes:
    ax.set(xlabel=xlabel, ylabel=ylabel)
    if ax.get_legend_handles_labels()[0]:
        ax.legend(frameon=False)
    return ax
