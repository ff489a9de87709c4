"""The methods that are compared. Each is a function, named in `METHODS` and the settings."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy.special import bdtrc

from lnre_spark.evaluation.observations import Training
from lnre_spark.evaluation.running_counts import QUANTITIES
from lnre_spark.stats.forecast import forecast
from lnre_spark.stats.frequency.arrays import Z95
from lnre_spark.stats.models.families import FAMILIES
from lnre_spark.stats.models.fitting import fit
from lnre_spark.stats.models.partition import fit_partition

MODELS = {name: family.title for name, family in FAMILIES.items()}
_fit = functools.lru_cache(maxsize=2 * len(MODELS))(fit)  # methods may share a fit


@dataclass(frozen=True)
class Prediction:
    """Values at each size, and any 95% intervals, by the names in `QUANTITIES`."""

    values: dict[str, np.ndarray]
    intervals: dict[str, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)
    X2: float = np.nan


Method = Callable[[Training, np.ndarray], Prediction]


def lnre_model(training: Training, sizes: np.ndarray, *, name: str, echo: bool) -> Prediction:
    """A model of the token spectrum or, echo-adjusted, of the document spectrum."""
    result = _fit(training.spectra.document if echo else training.spectra.token, name)
    model, hapaxes = result.model, "document_hapaxes" if echo else "hapaxes"
    values = {"types": model.EV(sizes), hapaxes: model.EVm(1, sizes)}
    variances = {"types": model.VV(sizes), hapaxes: model.VVm(1, sizes)}
    margins = {key: Z95 * np.sqrt(each) for key, each in variances.items()}
    intervals = {key: (values[key] - each, values[key] + each) for key, each in margins.items()}
    return Prediction(values, intervals, result.goodness_of_fit.X2)


def partition_gigp(training: Training, sizes: np.ndarray) -> Prediction:
    model = fit_partition(_fit(training.spectra.token, "gigp"), training.curve)
    return Prediction({"types": model.EV(sizes), "hapaxes": model.EVm(1, sizes)})


def heaps(training: Training, sizes: np.ndarray) -> Prediction:
    """V = k N^b, by least squares on the logarithms of the growth curve."""
    line = np.polyfit(np.log(training.curve.N), np.log(training.curve.V), 1)
    return Prediction({"types": np.exp(np.polyval(line, np.log(sizes)))})


def good_toulmin(training: Training, sizes: np.ndarray) -> Prediction:
    r"""Smoothed Good-Toulmin (Orlitsky, Suresh and Wu 2016), on the document spectrum.

    .. math:: V((1 + t) N) = V - \sum_m (-t)^m P(L \ge m) V_m

    L is binomial with :math:`\lceil \log_3(n t^2 / (t - 1)) / 2 \rceil` trials and chance
    2 / (t + 2). Up to t = 1 the series needs no smoothing.
    """
    spectrum, types = training.spectra.document, []
    for t in sizes / spectrum.N - 1:
        m, weights = spectrum.m, spectrum.counts
        if t > 1:
            trials = int(np.ceil(np.log(m @ weights * t**2 / (t - 1)) / np.log(9)))
            m = np.arange(1, trials + 1)
            weights = spectrum.Vm(m) * bdtrc(m - 1, trials, 2 / (t + 2))
        types.append(spectrum.V - (-t) ** m @ weights)
    return Prediction({"types": np.array(types)})


def our_forecast(training: Training, sizes: np.ndarray) -> Prediction:
    column = {name: each.to_numpy() for name, each in forecast(training.spectra, sizes).items()}
    return Prediction(
        {name: column[name] for name in QUANTITIES},
        {name: (column[f"{name}_low"], column[f"{name}_high"]) for name in QUANTITIES},
    )


METHODS: dict[str, Method] = {
    **{name: functools.partial(lnre_model, name=name, echo=False) for name in MODELS},
    **{f"echo-{name}": functools.partial(lnre_model, name=name, echo=True) for name in MODELS},
    "partition-gigp": partition_gigp,
    "heaps": heaps,
    "good-toulmin": good_toulmin,
    "forecast": our_forecast,
}

_TITLES = {
    **MODELS,
    **{f"echo-{name}": f"echo {title}" for name, title in MODELS.items()},
    "partition-gigp": "partition GIGP",
    "heaps": "Heaps' law",
    "good-toulmin": "Good-Toulmin",
}


def title_of(method: str) -> str:
    return _TITLES.get(method, method)
