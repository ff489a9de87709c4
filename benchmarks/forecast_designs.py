"""The designs that were tried for the forecast of types, each scored on corpora left out.

python -m benchmarks.forecast_designs
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from benchmarks.forecast_constants import fit_trend, signs, summary, training_rows, weights
from benchmarks.forecast_trials import trials
from lnre_spark.stats.forecast.constants import Trend
from lnre_spark.stats.forecast.trend import Growth

Design = Callable[[pd.DataFrame, pd.DataFrame], np.ndarray]  # from training rows, for other rows
_NO_PULL = Trend(typical=0.55)


def types_by(trend: Trend, rows: pd.DataFrame) -> np.ndarray:
    return Growth(signs(rows), trend).types(np.log(rows["factor"].to_numpy()))


def fitted(*free: str) -> Design:
    return lambda training, rows: types_by(
        fit_trend(training, free, _NO_PULL._replace(pull=0.1)), rows
    )


def regression(training: pd.DataFrame, rows: pd.DataFrame) -> np.ndarray:
    """The fading slope, with its error regressed on all of a sample's signs."""

    def terms(rows: pd.DataFrame) -> np.ndarray:
        logs = np.log(rows[["units", "tokens", "types", "hapaxes", "burst"]])
        plain = rows[["level", "slope", "noise", "echoes", "single"]]
        return np.c_[np.ones(len(rows)), plain, logs] * np.log(rows[["factor"]].to_numpy()) ** 2

    error = np.log(training["true_types"] / types_by(_NO_PULL, training))
    scale = np.sqrt(weights(training)) / np.log(training["factor"].to_numpy()) ** 2
    solved = np.linalg.lstsq(terms(training) * scale[:, None], error * scale, rcond=None)[0]
    return types_by(_NO_PULL, rows) * np.exp(terms(rows) @ solved)


_STEPS = {
    "pull to a typical exponent": ("typical", "pull"),
    "pull harder where noisy": ("pull_per_variance",),
    "few documents": ("slope_of_few",),
    "codes (the forecast)": ("slope_per_code",),
}


def designs() -> dict[str, Design]:
    result: dict[str, Design] = {
        "constant exponent": lambda _, rows: types_by(_NO_PULL, rows.assign(slope=0.0)),
        "fading slope": lambda _, rows: types_by(_NO_PULL, rows),
        "regression on 10 signs": regression,
    }
    free: tuple[str, ...] = ()
    for name, more in _STEPS.items():
        result[f"+ {name}"] = fitted(*(free := free + more))
    return result


def main() -> None:
    rows = trials("order 1").query("factor > 1")
    errors = {
        name: pd.concat(
            design(training_rows(rows.drop(own.index)), own) / own["true_types"] - 1
            for _, own in rows.groupby("corpus")
        )
        for name, design in designs().items()
    }
    table = summary(rows.assign(**errors), list(errors))
    print(table.query("factor in (3, 10, 100)").T.to_string())


if __name__ == "__main__":
    main()
