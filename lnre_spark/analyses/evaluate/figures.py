"""The figures of "Words and Echoes", from rows of `experiment.score`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from lnre_spark.evaluation.methods import title_of
from lnre_spark.report.style import COLOURS, GREY, MARKERS, compact_ticks, literal, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_rmse(scores: pd.DataFrame, by: str = "factor", *, ax: Axes | None = None) -> Axes:
    """Each method's root mean square error, with a mark for each value of the column `by`."""
    ax = _method_axes(scores, ax)
    for rows, y, style in _series(scores, by):
        ax.plot(100 * rows["rmse"], y, **style)
    ax.set(xscale="log", xlabel="root mean square error (%)")
    compact_ticks(ax, "x")
    return _with_legend(ax)


def plot_bias(scores: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Each method's mean error with its 95% interval, at each factor."""
    ax = _method_axes(scores, ax)
    ax.axvline(0, color=GREY, linewidth=1)
    for rows, y, style in _series(scores, "factor"):
        margin = 100 * (rows["mean_high"] - rows["mean_error"])
        ax.errorbar(100 * rows["mean_error"], y, xerr=margin, **style)
    if scores["mean_error"].max() > 1:  # or one wild method would flatten all the others
        ax.set_xscale("symlog", linthresh=10)
        compact_ticks(ax, "x")
    ax.set_xlabel("mean error (%)")
    return _with_legend(ax)


def plot_fit_against_error(scores: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Each model's error against its mean X2 on the training text."""
    ax = ax or new_axes()
    families = scores["method"].str.removeprefix("echo-")
    for index, (family, rows) in enumerate(scores.groupby(families, sort=False)):
        for row in rows.itertuples():
            ax.plot(
                row.X2,
                100 * row.rmse,
                label=literal(title_of(row.method)),
                fillstyle="none" if row.method == family else "full",
                **_marks(index, size=8),
            )
    ax.set(xscale="log", xlabel="X² on the training text", ylabel="root mean square error (%)")
    ax.set_ylim(bottom=0)
    compact_ticks(ax, "x")
    return _with_legend(ax)


def _method_axes(scores: pd.DataFrame, ax: Axes | None) -> Axes:
    methods = scores["method"].unique()
    ax = ax or new_axes(1 + 0.32 * len(methods))
    ax.set_yticks(range(len(methods)), [literal(title_of(method)) for method in methods])
    ax.set_ylim(len(methods) - 0.5, -0.5)
    return ax


def _series(
    scores: pd.DataFrame, by: str
) -> Iterator[tuple[pd.DataFrame, np.ndarray, dict[str, Any]]]:
    methods, groups = pd.Index(scores["method"].unique()), scores.groupby(by)
    for index, (value, rows) in enumerate(groups):
        shift = 0.6 * ((index + 0.5) / len(groups) - 0.5)
        label = f"{value:g}x" if by == "factor" else value
        yield rows, methods.get_indexer(rows["method"]) + shift, {"label": label, **_marks(index)}


def _marks(index: int, size: float = 4.5) -> dict[str, Any]:
    colour, marker = COLOURS[index % len(COLOURS)], MARKERS[index % len(MARKERS)]
    return {"color": colour, "marker": marker, "markersize": size, "linestyle": ""}


def _with_legend(ax: Axes) -> Axes:
    ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return ax
