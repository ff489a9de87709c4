"""What `ngrams` finds, and its files."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lnre_spark.analyses.ngrams.settings import WHOLE
from lnre_spark.analyses.result import JobResult, progress, short_name
from lnre_spark.backoff.cutoffs import setting_name
from lnre_spark.backoff.models import BackoffModels
from lnre_spark.files.paths import join
from lnre_spark.files.spreadsheets import write_csv

_MOSTLY_UNKNOWN = 0.5


@dataclass(frozen=True, eq=False, repr=False)
class NgramStudyData(JobResult):
    """
    Attributes
    ----------
    coverage
        A row per training set and cutoff setting, as in coverage.csv.
    growth
        A row per order and multiple of the training text: the forecast `ngrams` and `coverage`.
    models
        Of the whole training text; `write_arpa` and `write_counts` export them.
    fallbacks
        For each training set, the orders whose discounts could not be estimated.
    """

    job = "ngrams"

    coverage: pd.DataFrame
    growth: pd.DataFrame
    models: BackoffModels
    fallbacks: dict[str, list[int]]
    test: str
    left_out: dict[str, str]
    settings: dict[str, Any]

    def best(self, budget: float = np.inf) -> pd.Series | None:
        """The row of `coverage` with the lowest perplexity in at most `budget` bytes."""
        fitting = self.coverage[self.coverage["bytes"] <= budget]
        return fitting.sort_values(["perplexity", "bytes"]).iloc[0] if len(fitting) else None

    def title(self) -> str:
        return f"N-gram models of {short_name(self.settings)}"

    def summary(self) -> dict[str, Any]:
        totals, best = self.models.totals, self.best(self.settings["budget"] or np.inf)
        return {
            **{name: totals[name] for name in ("documents", "tokens", "types", "sentences")},
            "test": {"text": self.test}
            | {name: totals[f"test_{name}"] for name in ("tokens", "sentences", "oov")},
            "coverage": self.coverage.to_dict("records"),
            "best": None if best is None else best[["training", "cutoffs"]].to_dict(),
            "discounts": {k: each[1:] for k, each in self.models.smoother.discounts.items()},
            "fallback_discounts": self.fallbacks,
            "warnings": warnings(self),
            "growth": self.growth.to_dict("records"),
            "left_out": self.left_out,
            "settings": self.settings,
        }

    def write_files(self, folder: str) -> None:
        write_csv(self.coverage, join(folder, "coverage.csv"))
        write_csv(self.growth, join(folder, "growth.csv"))
        for cutoffs in self.models.settings if self.settings["arpa"] else ():
            progress.info("Writing the model with cutoffs %s", setting_name(cutoffs))
            self.models.write_arpa(cutoffs, join(folder, f"model-{setting_name(cutoffs)}.arpa"))
        if self.settings["srilm_counts"]:
            progress.info("Writing the counts")
            self.models.write_counts(join(folder, "counts.txt"))


def warnings(study: NgramStudyData) -> list[str]:
    smoother, totals = study.models.smoother, study.models.totals
    fallback = ", ".join(f"{discount:g}" for discount in smoother.fallback)
    found = [
        f"Warning: the discounts of order {' and '.join(map(str, orders))} cannot be estimated"
        f"{f' for {name}' * (name != WHOLE)}, as happens with little or duplicated text or a small "
        f"vocabulary; the fallback discounts ({fallback}) were used."
        for name, orders in study.fallbacks.items()
    ]
    if (unknown := totals["unknown_tokens"] / totals["tokens"]) > _MOSTLY_UNKNOWN:
        found.append(
            f"Warning: {unknown:.0%} of the training tokens are outside the vocabulary; "
            "check its size, and that its case and tokenizer are those of the corpus."
        )
    return found
