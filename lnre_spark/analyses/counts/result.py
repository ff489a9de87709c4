"""What `counts` finds, and its files."""

from __future__ import annotations

import datetime
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pyspark.sql import DataFrame

from lnre_spark.analyses.counts.files import write_spectra, write_words
from lnre_spark.analyses.counts.sliced import SlicedCounts
from lnre_spark.analyses.result import JobResult, short_name
from lnre_spark.files.paths import join
from lnre_spark.files.spreadsheets import write_csv
from lnre_spark.vocabulary.given import ListScore


@dataclass(frozen=True, eq=False, repr=False)
class CountsData(JobResult):
    """
    Attributes
    ----------
    words
        A Spark DataFrame: `word`, `tf`, `df`, `weight` (with a half-life) and the slices.
    spectra
        A Spark DataFrame: the slices, `m`, and the number of words with tf = m (`Vm`) and with
        df = m (`Vm_documents`).
    slices
        A row per slice: its `documents`, `tokens`, `types` and `hapaxes`.
    totals
        Of the whole corpus. `undated_documents` is there if the dates were used.
    newest
        The date at which a token has the weight 1.
    given
        The OOV curve of the user's list.
    """

    job = "counts"

    by: list[str]
    words: DataFrame
    spectra: DataFrame
    slices: pd.DataFrame
    top_words: pd.DataFrame
    totals: dict[str, int]
    newest: datetime.date | None
    given: ListScore | None
    settings: dict[str, Any]
    _sliced: SlicedCounts

    def title(self) -> str:
        return f"Counts of {short_name(self.settings)}"

    def summary(self) -> dict[str, Any]:
        return {
            **self.totals,
            "slices": len(self.slices),
            "weighted_at": self.newest,
            "given": self.given and self.given.summary(),
            "settings": self.settings,
        }

    def write_files(self, folder: str) -> None:
        write_words(self._sliced, join(folder, "words.parquet"))
        write_spectra(self._sliced, join(folder, "spectra.csv"))
        write_csv(self.slices, join(folder, "slices.csv"))
        if self.given:
            write_csv(self.given.curve, join(folder, "oov_curve.csv"))
