"""Derive the forecast's constants, and score them on each corpus as if it had been left out.

python -m benchmarks.forecast_constants [--write] [KIND ...]
"""

import argparse
import json
from collections.abc import Callable
from importlib.resources import files

import numpy as np
import pandas as pd
from scipy.optimize import least_squares, minimize

from benchmarks.forecast_corpora import SHARED, SIMULATED
from benchmarks.forecast_trials import KINDS, trials
from lnre_spark.evaluation.running_counts import QUANTITIES
from lnre_spark.stats.forecast.constants import FILE, Constants, Spread, Trend
from lnre_spark.stats.forecast.intervals import log_margin
from lnre_spark.stats.forecast.trend import Growth, SampleSummary

_START = Trend(typical=0.55, pull=0.1)
_OF_SPECTRUM = ("typical", "pull")  # the constants that are fitted, by what is known of a text
_OF_NGRAMS = (*_OF_SPECTRUM, "pull_per_variance", "slope_of_few")
_FREE = {"scrambled": _OF_SPECTRUM, "order 1": (*_OF_NGRAMS, "slope_per_code")}
_FIRST_SPREAD = Spread(
    fresh=0.5, own=0.7, trend=0.4, near=0.02, far=0.015, power=0.8, few=0.5, skew=1.2
)
# The share of misses on the training corpora that leaves about 5% on a corpus left out.
_MISSES, _NGRAM_MISSES = {"order 1": 0.04, "scrambled": 0.04}, 0.02
Measure = Callable[[Spread], tuple[np.ndarray, np.ndarray]]
Errors = Callable[[np.ndarray], np.ndarray]


def training_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Simulated text only checks the constants: what is typical of it is up to its maker."""
    return rows[rows["corpus"] != SIMULATED]


def summaries(rows: pd.DataFrame) -> SampleSummary:
    return SampleSummary(*(rows[name].to_numpy(float) for name in SampleSummary._fields))


def predictions(rows: pd.DataFrame, trend: Trend) -> pd.DataFrame:
    growth, u = Growth(summaries(rows), trend), np.log(rows["factor"].clip(lower=1).to_numpy())
    hapaxes = growth.document_hapaxes(u)
    ahead = {
        "types": growth.types(u),
        "hapaxes": hapaxes * growth.single(u),
        "document_hapaxes": hapaxes,
        "oov_rate": hapaxes * growth.burst(u) / (rows["tokens"] * rows["factor"]),
    }
    return pd.DataFrame(
        {name: rows[f"thinned_{name}"].where(u == 0, ahead[name]) for name in ahead}
    )


def weights(rows: pd.DataFrame) -> np.ndarray:
    """A whole corpus counts four times as much as a part of one, and 100x most of all factors."""
    whole = np.where(rows["part"] == "whole", 1, 0.25)
    factor = np.select([rows["factor"] > 100, rows["factor"] == 100], [0.4, 2], 1)
    return whole * factor / np.bincount(_trial_groups(rows))[_trial_groups(rows)]


def least_mean_rmse(rows: pd.DataFrame, errors: Errors, start: np.ndarray) -> np.ndarray:
    """Minimise the mean over corpora of their RMSE, each factor in units of its usual error."""
    groups, weight = _trial_groups(rows), weights(rows)
    usual = 0.018 + 0.0055 * np.log(rows["factor"].to_numpy()) ** 2
    for _ in range(3):  # reweighted least squares
        squares = np.bincount(groups, (errors(start) / usual) ** 2) / np.bincount(groups)
        scale = np.sqrt(weight / np.maximum(np.sqrt(squares), 0.4)[groups]) / usual
        start = least_squares(lambda x, by=scale: by * errors(x), start, ftol=1e-4).x
    return start


def fit_trend(rows: pd.DataFrame, free: tuple[str, ...], start: Trend = _START) -> Trend:
    """The `free` constants that forecast types best."""
    rows = rows[rows["factor"] > 1]
    given, u, truth = (
        summaries(rows),
        np.log(rows["factor"].to_numpy()),
        rows["true_types"].to_numpy(),
    )

    def trend(x: np.ndarray) -> Trend:
        values = dict(zip(free, x, strict=True))
        return start._replace(**{n: abs(v) if "pull" in n else v for n, v in values.items()})

    first = np.array([getattr(start, name) for name in free], float)
    return trend(
        least_mean_rmse(rows, lambda x: Growth(given, trend(x)).types(u) / truth - 1, first)
    )


def fit_echoes(rows: pd.DataFrame, trend: Trend) -> Trend:
    """The constants that lead from document hapaxes to token hapaxes and the OOV rate."""
    rows = rows[rows["factor"] > 1]
    given, u = summaries(rows), np.log(rows["factor"].to_numpy())
    new_tokens = rows["true_oov_rate"] * rows["tokens"] * rows["factor"]

    def best(name: str, true: pd.Series) -> tuple[float, float]:
        ratio = (true / rows["true_document_hapaxes"]).to_numpy()

        def errors(x: np.ndarray) -> np.ndarray:
            return np.log(getattr(Growth(given, trend._replace(**{name: x})), name)(u) / ratio)

        return tuple(least_mean_rmse(rows, errors, np.zeros(2)))

    return trend._replace(
        single=best("single", rows["true_hapaxes"]), burst=best("burst", new_tokens)
    )


def misses(rows: pd.DataFrame, predicted: pd.DataFrame, name: str) -> Measure:
    """For a spread: the interval's width, and how far the truth is outside it, in logarithms."""
    error = np.log(rows[f"true_{name}"] / predicted[name]).to_numpy()
    share = (predicted["document_hapaxes"] / predicted["types"]).to_numpy()
    noise, units, u = (
        rows["noise"].to_numpy(),
        rows["units"].to_numpy(),
        np.log(rows["factor"].values),
    )

    def measure(spread: Spread) -> tuple[np.ndarray, np.ndarray]:
        below = log_margin(spread, noise, units, u) * (share if name == "types" else 1)
        above = below * spread.skew
        return below + above, np.maximum(np.maximum(-below - error, error - above), 0)

    return measure


def fit_spread(rows: pd.DataFrame, measure: Measure, rate: float, start: Spread) -> Spread:
    """Minimise the interval score (Gneiting and Raftery 2007), relative to the usual width."""
    groups, weight = _trial_groups(rows), weights(rows)

    def cost(x: np.ndarray, scale: np.ndarray) -> float:
        width, miss = measure(Spread(*np.exp(x)))
        return scale @ (width + miss * 2 / rate)

    for _ in range(2):
        usual = (np.bincount(groups, measure(start)[0]) / np.bincount(groups))[groups]

        scale = weight / usual / weight.sum()
        start = Spread(*np.exp(minimize(cost, np.log(start), (scale,), "L-BFGS-B", tol=1e-6).x))
    return start


def derive(rows: pd.DataFrame, kind: str, start: Constants | None = None) -> Constants:
    rows = training_rows(rows)
    trend = fit_trend(rows, _FREE.get(kind, _OF_NGRAMS), start.trend if start else _START)
    if kind != "scrambled":
        trend = fit_echoes(rows, trend)
    predicted = predictions(rows, trend)
    firsts = start.spreads if start else dict.fromkeys(QUANTITIES, _FIRST_SPREAD)
    rate = _MISSES.get(kind, _NGRAM_MISSES)
    spreads = {
        name: fit_spread(rows, misses(rows, predicted, name), rate, first)
        for name, first in firsts.items()
    }
    return Constants(trend, spreads)


def scored(rows: pd.DataFrame, constants: Constants) -> pd.DataFrame:
    predicted, columns = predictions(rows, constants.trend), {}
    for name, spread in constants.spreads.items():
        width, miss = misses(rows, predicted, name)(spread)
        columns[f"{name} error"] = predicted[name] / rows[f"true_{name}"] - 1
        columns[f"{name} covered"] = miss == 0
        columns[f"{name} reach"] = np.expm1(width / 2)
    return rows.assign(**columns)


def summary(rows: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """In percent, by group of texts and factor: the mean over texts of the RMSE, or of the mean."""
    rows = rows[rows["factor"] == rows["farthest"].where(rows["factor"] > 1, rows["factor"])]
    group = np.select(
        [rows["corpus"] == SIMULATED, ~rows["corpus"].isin(SHARED), rows["part"] == "whole"],
        ["simulated", "packaged", "shared"],
        "parts of shared",
    )
    errors = [name for name in columns if "covered" not in name and "reach" not in name]
    squared = rows.assign(texts=group, **{name: rows[name] ** 2 for name in errors})
    groups = squared.groupby(["texts", "factor", "corpus", "part"])[columns].mean()
    groups[errors] **= 0.5
    return (100 * groups.groupby(["texts", "factor"]).mean()).round(1)


def _trial_groups(rows: pd.DataFrame) -> np.ndarray:
    return rows.groupby(["corpus", "part", "tokens", "factor"]).ngroup().to_numpy()


def _as_json(values: Trend | Spread) -> dict:
    return {name: np.round(value, 4).tolist() for name, value in values._asdict().items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=KINDS, help=", ".join(map(repr, KINDS)))
    parser.add_argument("--write", action="store_true", help="replace the package's constants")
    options = parser.parse_args()
    path = files("lnre_spark.stats.forecast").joinpath(FILE)
    for kind in options.kinds:
        rows = trials(kind)
        constants = derive(rows, kind)
        spreads = {name: _as_json(each) for name, each in constants.spreads.items()}
        derived = {kind: {"trend": _as_json(constants.trend), "spreads": spreads}}
        print(derived, flush=True)
        if options.write:
            path.write_text(json.dumps(json.loads(path.read_text()) | derived, indent=1) + "\n")
        held_out = pd.concat(
            scored(own, derive(rows.drop(own.index), kind, constants))
            for _, own in rows.groupby("corpus")
        )
        print(summary(held_out, list(held_out.columns[len(rows.columns) :])).to_string())


if __name__ == "__main__":
    main()
