"""Sliced counts in words, tables and plots."""

from __future__ import annotations

import numpy as np

from lnre_spark.analyses.counts.result import CountsData
from lnre_spark.report import page
from lnre_spark.report.oov_plots import plot_oov_curves
from lnre_spark.report.style import compact_ticks, new_axes

_SHOWN_SLICES, _PLOTTED_SLICES, _PLOTTED_SIZES = 30, 2000, 400


def lines(result: CountsData) -> list[str]:
    totals, order = result.totals, result.settings["order"]
    things = ("tokens", "words") if order == 1 else (f"{order}-grams", "ones")
    text = (
        f"{totals['documents']:,} documents hold {totals['tokens']:,} {things[0]} "
        f"and {totals['types']:,} different {things[1]}"
    )
    if result.by:
        text += f", in {len(result.slices):,} slices by {' and '.join(result.by)}"
    found = [text + "."]
    if result.newest:
        half_life = result.settings["half_life"]
        found.append(f"A token of {result.newest} weighs 1; the weight halves every {half_life}.")
    if undated := totals.get("undated_documents"):
        weight = ", and no weight" if result.newest else ""
        found.append(f"Undated documents: {undated:,}. They are counted, with no period{weight}.")
    return [*found, str(result.given)] if result.given else found


def blocks(result: CountsData) -> list[page.Html]:
    finding, *notes = lines(result)
    names = {"word": "Word", "tf": "Tokens", "df": "Documents", "weight": "Weight"}
    return [
        page.finding(finding),
        page.facts(
            {name.title(): result.totals[name] for name in ("documents", "tokens", "types")}
        ),
        *map(page.paragraph, notes),
        *_slices(result),
        *_curve(result),
        page.heading(
            "The most frequent, weighted by recency" if result.newest else "The most frequent"
        ),
        page.table(result.top_words.rename(columns=names)),
    ]


def _slices(result: CountsData) -> list[page.Html]:
    slices = result.slices
    if not result.by or slices.empty:
        return []
    ax, plotted = new_axes(3.2), slices.iloc[:: len(slices) // _PLOTTED_SLICES + 1]
    ax.plot(plotted["tokens"], plotted["types"], "o", markersize=3, alpha=0.6)
    ax.set(xscale="log", yscale="log", xlabel="tokens", ylabel="types")
    compact_ticks(ax)
    found = [page.heading("The slices"), page.figure(ax, "Types against tokens, a dot per slice.")]
    if len(slices) > _SHOWN_SLICES:
        found.append(page.note(f"These are the {_SHOWN_SLICES} largest; slices.csv has them all."))
        slices = slices.nlargest(_SHOWN_SLICES, "tokens").sort_index()
    names = {name: name.title() for name in slices.columns if name not in result.by}
    return [*found, page.table(slices.rename(columns=names), dict.fromkeys(result.by, str))]


def _curve(result: CountsData) -> list[page.Html]:
    if not result.given:
        return []
    sizes = np.unique(np.geomspace(1, result.given.size, _PLOTTED_SIZES).round().astype(int))
    ax = plot_oov_curves({"the given list": (sizes, result.given.curve["oov_rate"][sizes - 1])})
    return [page.heading("The given list"), page.figure(ax, "The OOV rate of every prefix.")]
