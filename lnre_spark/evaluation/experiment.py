"""Cross-validated extrapolation, after Baroni and Evert (2007), "Words and Echoes"."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from lnre_spark.errors import InputError
from lnre_spark.evaluation.methods import Method, Training
from lnre_spark.evaluation.splits import Design, Split, scrambled
from lnre_spark.evaluation.tally import Tally
from lnre_spark.stats.frequency.arrays import Z95
from lnre_spark.stats.frequency.growth_curve import GrowthCurve

KEYS = ["text", "quantity", "method", "factor"]
_COLUMNS = ["sample", *KEYS, "tokens", "predicted", "low", "high", "observed", "X2", "failure"]
_CURVE_POINTS = 20


def run_experiment(
    splits: Iterable[Split], design: Design, methods: Mapping[str, Method], *, control: bool
) -> pd.DataFrame:
    """A row per prediction, with its relative `error`: (predicted - observed) / observed.

    `text` is "original" or, for the `control`, "scrambled". Where a method could not predict,
    its rows for types are empty but for the reason, in `failure`.
    """
    rows: list[dict[str, Any]] = []
    for number, split in enumerate(splits):
        texts = {"original": split}
        if control:
            texts["scrambled"] = scrambled(split, np.random.default_rng([design.seed, number]))
        for text, parts in texts.items():
            labels = {"sample": number + 1, "text": text}
            rows.extend(labels | row for row in _trial(parts, design, methods))
    errors = pd.DataFrame(rows, columns=_COLUMNS)
    observed = errors["observed"].where(errors["observed"] > 0)
    errors.insert(_COLUMNS.index("X2"), "error", errors["predicted"] / observed - 1)
    return errors


def _trial(split: Split, design: Design, methods: Mapping[str, Method]) -> Iterator[dict[str, Any]]:
    tally = Tally(split.pool, split.training)
    steps = np.unique(np.ceil(np.linspace(0, design.training, _CURVE_POINTS + 1)[1:]))
    curve = GrowthCurve(steps, tally.read_to(steps)["types"])
    training = Training(tally.spectra(), curve)
    observed = Tally(split.pool, split.test).read_to(design.sizes)

    for name, method in methods.items():
        sizes = [
            {"method": name, "factor": factor, "tokens": size}
            for factor, size in zip(design.factors, design.sizes, strict=True)
        ]
        try:
            prediction = method(training, design.sizes.astype(float))
        except InputError as reason:
            yield from (row | {"quantity": "types", "failure": str(reason)} for row in sizes)
            continue
        for quantity, values in prediction.values.items():
            columns = {"predicted": values, "observed": observed[quantity]}
            columns.update(
                zip(("low", "high"), prediction.intervals.get(quantity, ()), strict=False)
            )
            for index, row in enumerate(sizes):
                numbers = {key: column[index] for key, column in columns.items()}
                yield row | numbers | {"quantity": quantity, "X2": prediction.X2}


def score(errors: pd.DataFrame) -> pd.DataFrame:
    """Sum up the samples: a row for each text, quantity, method and factor.

    Returns
    -------
    `samples` that gave a prediction; `rmse`; `mean_error` and its asymptotic 95% interval from
    `mean_low` to `mean_high`; `coverage` of the method's own intervals; mean `X2`; and
    `X2_correlation`, over the samples, with the size of the error.
    """
    rows = errors.dropna(subset="error")
    held = rows["observed"].between(rows["low"], rows["high"]).astype(float)
    groups = rows.assign(
        square=rows["error"] ** 2, distance=rows["error"].abs(), held=held.mask(rows["low"].isna())
    ).groupby(KEYS, sort=False)
    error, pairs = groups["error"], groups[["X2", "distance"]]
    margin = Z95 * error.sem()
    correlation = pairs.corr()["X2"].xs("distance", level=-1)
    scores = {
        "samples": error.size(),
        "rmse": np.sqrt(groups["square"].mean()),
        "mean_error": error.mean(),
        "mean_low": error.mean() - margin,
        "mean_high": error.mean() + margin,
        "coverage": groups["held"].mean(),
        "X2": groups["X2"].mean(),
        "X2_correlation": correlation.where(pairs.nunique().min(axis=1) > 2),
    }
    return pd.DataFrame(scores, index=margin.index).reset_index()
