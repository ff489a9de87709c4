"""How models and what is derived from them show themselves in a notebook."""

from __future__ import annotations

import numpy as np
import pandas as pd

from lnre_spark.report import page
from lnre_spark.report.plots import plot_density
from lnre_spark.report.style import new_axes
from lnre_spark.stats.models.base import Model
from lnre_spark.stats.models.bootstrap import Bootstrap
from lnre_spark.stats.models.costs import observed_counts
from lnre_spark.stats.models.fitting import Fit
from lnre_spark.stats.models.partition import PartitionAdjusted
from lnre_spark.stats.models.plotting import plot_growth_curves
from lnre_spark.stats.models.population_size import population_size
from lnre_spark.stats.models.posterior import Posterior


def model_html(model: Model) -> str:
    n = 10 ** np.arange(3, 10)
    growth = pd.DataFrame({"tokens": n, "types": model.EV(n), "hapaxes": model.EVm(1, n)})
    facts = page.facts({**model.params, "S": model.S})
    return page.fragment(f"{model.title} model", [facts, page.table(growth)])


def fit_html(result: Fit) -> str:
    model, n, test = result.model, result.spectrum.N, result.goodness_of_fit
    m = np.arange(1, result.m_max + 1)
    counts = pd.DataFrame(
        {
            "": ["V", *(f"V{k}" for k in m)],
            "observed": observed_counts(result.spectrum, result.m_max),
            "expected": np.append(model.EV(n), model.EVm(m, n)),
        }
    )
    blocks = [
        page.facts({**result.params, "X²": test.X2, "df": test.df, "p": test.p}),
        page.paragraph(f"Status: {result.verdict}. Population size S: {population_size(result)}."),
        page.table(counts, {"observed": ",.0f", "expected": ",.1f"}),
    ]
    return page.fragment(f"{model.title} fitted to {n:,.0f} tokens", blocks)


def bootstrap_html(result: Bootstrap) -> str:
    count = len(result.replicates)
    intervals = result.confint(method="empirical" if count >= 39 else "normal")
    blocks = [
        page.table(intervals.rename_axis("").reset_index()),
        page.note(
            f"95% intervals from {count:,} samples; {result.failed} more could not be fitted."
        ),
    ]
    return page.fragment("Bootstrap", blocks)


def posterior_html(posterior: Posterior) -> str:
    low, high = posterior.interval()
    p = np.geomspace(*posterior.interval(0.999), 300)
    ax = plot_density(p, posterior.density(p, log10=True), quantity="density per decade")
    facts = {"m / n": posterior.m / posterior.n, "mean": posterior.mean, "2.5%": low, "97.5%": high}
    title = f"Probability of a type with {posterior.m:,} of {posterior.n:,.0f} tokens"
    return page.fragment(title, [page.facts(facts), page.figure(ax, "Posterior density")])


def partition_html(adjusted: PartitionAdjusted) -> str:
    random = PartitionAdjusted(adjusted.spectrum, 0, adjusted.sizes, adjusted.fit)
    models = {"adjusted": adjusted, "in random order": random}
    curves = {label: model.growth_curve(adjusted.sizes, 0) for label, model in models.items()}
    blocks = [
        page.facts({"share of clustered types, q": adjusted.q}),
        page.figure(plot_growth_curves(curves, ax=new_axes()), "Expected types against tokens"),
    ]
    return page.fragment("Partition-adjusted growth", blocks)
