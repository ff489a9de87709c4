"""How spectra, lists and curves show themselves in a notebook."""

from __future__ import annotations

import numpy as np
import pandas as pd

from lnre_spark.report import page
from lnre_spark.report.plots import plot_growth
from lnre_spark.stats.frequency.frequency_list import FrequencyList
from lnre_spark.stats.frequency.growth_curve import GrowthCurve
from lnre_spark.stats.frequency.spectrum import Spectrum

_ROWS = 10


def spectrum_html(spectrum: Spectrum) -> str:
    facts = {"tokens": spectrum.N, "types": spectrum.V}
    if spectrum.echoes:
        facts["echoes"] = spectrum.echoes
    if not spectrum.complete:
        facts["cut at m"] = spectrum.m_max
    classes = pd.DataFrame({"m": spectrum.m[:_ROWS], "Vm": spectrum.counts[:_ROWS]})
    title = "Expected spectrum" if spectrum.expected else "Frequency spectrum"
    return page.fragment(title, [page.facts(facts), *_first_rows(classes, len(spectrum.m))])


def list_html(words: FrequencyList) -> str:
    rows = _first_rows(words.top(_ROWS).to_pandas(), len(words.frequencies))
    facts = page.facts({"tokens": words.N, "types": words.V})
    return page.fragment("Frequency list", [facts, *rows])


def growth_html(curve: GrowthCurve) -> str:
    ax = plot_growth(curve.N, curve.V, band=None if curve.VV is None else curve.band(), label="V")
    for m in range(1, curve.m_max + 1):
        plot_growth(curve.N, curve.Vm(m), label=f"V{m}", ax=ax, linewidth=1)
    rows = np.unique(np.linspace(0, len(curve.N) - 1, 5).astype(int))
    blocks = [page.figure(ax, "Types against tokens"), page.table(curve.to_pandas().iloc[rows])]
    return page.fragment("Growth curve", blocks)


def _first_rows(frame: pd.DataFrame, total: int) -> list[page.Html]:
    more = [page.note(f"The first {len(frame)} of {total:,} rows.")] if total > len(frame) else []
    return [page.table(frame), *more]
