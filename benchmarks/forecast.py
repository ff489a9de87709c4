"""The forecast as shipped, beside the published methods, on the five shared corpora.

python -m benchmarks.forecast [--order N] [--samples N] [FACTOR ...]
"""

import argparse
import runpy

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from benchmarks.forecast_corpora import SHARED, as_pool
from benchmarks.harness import verdict
from benchmarks.inputs import SHARED as SHARED_FOLDER
from benchmarks.inputs import shared
from lnre_spark.evaluation.experiment import prediction_errors, score
from lnre_spark.evaluation.methods import METHODS, Prediction, Training
from lnre_spark.evaluation.observations import count_sample, observation_of
from lnre_spark.evaluation.splits import ExperimentDesign, choose_samples, room_for

_TARGETS = {3: 2.8, 10: 4.6, 100: 13}
_PAPERS_TOKEN_MODELS = ["zm", "fzm", "gigp", "partition-gigp"]


def sketch(training: Training, sizes: np.ndarray) -> Prediction:
    """The reference sketch that the forecast started from."""
    types_at = runpy.run_path(str(SHARED_FOLDER / "reference" / "discovery.py"))["types_at"]
    spectrum = training.spectra.document
    types = [types_at(spectrum.m, spectrum.counts, size / spectrum.N) for size in sizes]
    return Prediction({"types": np.array(types)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("factors", nargs="*", type=int, default=list(_TARGETS))
    parser.add_argument("--order", type=int, default=1)
    parser.add_argument("--samples", type=int, default=20)
    options = parser.parse_args()
    methods = {name: each for name, each in METHODS.items() if "lognormal" not in name}
    methods["sketch"] = sketch

    parts = []
    for corpus in SHARED:
        pool = as_pool(pq.read_table(shared(corpus))["text"], options.order)
        for factor in options.factors:
            training = min(1_000_000, int(len(pool.ids) / room_for(factor)))
            design = ExperimentDesign(options.samples, training, (factor,))
            observations = []
            for index, sample in enumerate(choose_samples(pool.outline(), design)[0]):
                counts = count_sample(pool, sample, index, design, control=False)
                observations.append(observation_of(counts, design))
            errors = prediction_errors(observations, design, methods)
            parts.append(score(errors).assign(corpus=corpus))
    scores = pd.concat(parts)

    def table(rows: pd.DataFrame, value: str, index: list[str]) -> pd.DataFrame:
        wide = 100 * rows.pivot_table(value, index, "factor")
        print(f"\n{value} in %, by factor\n{wide.round(1).to_string()}")
        return wide

    rmse = table(scores, "rmse", ["quantity", "method"])
    ours = scores[scores["method"] == "forecast"]
    table(ours[ours["quantity"] == "types"], "rmse", ["corpus"])
    table(
        scores[scores["method"].isin(["forecast", "echo-gigp"])], "coverage", ["quantity", "method"]
    )
    for factor in (each for each in options.factors if each in _TARGETS and options.order == 1):
        types, hapaxes = rmse.loc["types", factor], rmse.loc["hapaxes", factor]
        verdict(f"types at {factor}x", types["forecast"], at_most=_TARGETS[factor])
        ratio = hapaxes["forecast"] / hapaxes[_PAPERS_TOKEN_MODELS].min()
        verdict(f"hapaxes at {factor}x, against the paper's best", ratio, at_most=0.5)


if __name__ == "__main__":
    main()
