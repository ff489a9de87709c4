"""Language models, plotted against their size."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from lnre_spark.report.style import GREY, MARKERS, compact_ticks, legend_above, literal, new_axes

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_POINT_LABEL: dict[str, Any] = {
    "textcoords": "offset points",
    "ha": "center",
    "bbox": {"facecolor": "white", "alpha": 0.85, "linewidth": 0, "pad": 0.5},
}


def plot_against_size(
    models: pd.DataFrame,
    column: str,
    label: str,
    *,
    budget: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A column of coverage.csv against `bytes`: a line per training set, the first with cutoffs."""
    ax = ax or new_axes(4)
    models = models.assign(megabytes=models["bytes"] / 1e6)
    for number, (name, rows) in enumerate(models.groupby("training", sort=False)):
        rows = rows.sort_values("megabytes")
        marker = MARKERS[number % len(MARKERS)]
        ax.plot(rows["megabytes"], rows[column], marker=marker, label=literal(name, 28))
        for row in rows.to_dict("records") if number == 0 else ():
            place = row["megabytes"], row[column]
            ax.annotate(row["cutoffs"], place, (0, 11), **_POINT_LABEL)
    best = models[models["best_for_size"]]
    ax.scatter(best["megabytes"], best[column], s=170, facecolors="none", edgecolors="black")
    if budget is not None:
        ax.axvline(budget / 1e6, color=GREY, linestyle=":", label="budget")
    ax.set(xscale="log", xlabel="model size (MB)", ylabel=label)
    ax.margins(0.08, 0.15)
    compact_ticks(ax, "x")
    if budget is not None or models["training"].nunique() > 1:
        legend_above(ax)
    return ax
