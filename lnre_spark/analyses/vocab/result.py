"""What `vocab` finds, and its files."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pyspark.sql import DataFrame

from lnre_spark.analyses.result import JobResult, short_name
from lnre_spark.files.paths import join
from lnre_spark.files.spreadsheets import write_csv
from lnre_spark.stats.frequency.word_lists import write_vocabulary
from lnre_spark.vocabulary.intervals import Estimate
from lnre_spark.vocabulary.ranks import Ranks
from lnre_spark.vocabulary.recipes import Ranking
from lnre_spark.vocabulary.size import Slopes, optimal_sizes
from lnre_spark.vocabulary.trial import Trial


@dataclass(frozen=True, eq=False, repr=False)
class VocabData(JobResult):
    """
    Attributes
    ----------
    words
        The vocabulary, best first.
    ranking
        A Spark DataFrame of all words: `rank`, `word`, `score`, `tf`, `df`.
    method
        The ranking that was chosen.
    ranked_size
        The size before `include` added `included` words or put them in the place of others.
    trial
        The same choice, made without `trial_text` and tried on it; None if no text can be held out.
    is_from_all_text
        Whether `words` come from the whole corpus. If not, they hold nothing of `trial_text`.
    totals
        The corpus's `documents`, `undated_documents`, `tokens` and `types`, and the `copies`.
    """

    job = "vocab"

    words: tuple[str, ...]
    ranking: DataFrame
    _ranks: Ranks
    method: Ranking
    ranked_size: int
    included: int
    trial: Trial | None
    trial_text: str
    is_from_all_text: bool
    slopes: Slopes
    totals: dict[str, Any]
    notes: list[str]
    settings: dict[str, Any]

    @property
    def size(self) -> int:
        return len(self.words)

    @property
    def oov_rate(self) -> Estimate | None:
        return self.trial.rate(self.ranked_size) if self.trial else None

    @property
    def gain(self) -> Estimate | None:
        """The share of plain frequency's OOV tokens that were saved in the trial."""
        return self.trial.gain(self.ranked_size) if self.trial else None

    @property
    def projection(self) -> pd.DataFrame | None:
        """By size, the projected WER points above the minimum."""
        return self.slopes.project(self.trial.sizes, self.trial.rates) if self.trial else None

    def title(self) -> str:
        return f"A vocabulary from {short_name(self.settings)}"

    def summary(self) -> dict[str, Any]:
        tried = {}
        if self.trial:
            tried = {
                "oov_rate": self.trial.rate(self.ranked_size).value,
                "gain": self.trial.gain(self.ranked_size).as_dict(),
                "trial_text": self.trial_text,
                "trial": self.trial.comparison(self.ranked_size).to_dict("records"),
                "optimal_sizes": optimal_sizes(self.projection).to_dict("records"),
            }
        return {
            **self.totals,
            "size": self.size,
            "made_from": "all text" if self.is_from_all_text else "training text",
            "included": self.included,
            "ranking": self.method.name,
            "ranking_settings": self.method.settings(),
            **tried,
            "slopes": dataclasses.asdict(self.slopes),
            "notes": self.notes,
            "settings": self.settings,
        }

    def write_files(self, folder: str) -> None:
        write_vocabulary(self.words, join(folder, "vocab.txt"))
        if self.settings["cmu"]:
            write_vocabulary(self.words, join(folder, "cmu.vocab"))
        self._ranks.write(join(folder, "ranking.parquet"))
        if self.trial and (projection := self.projection) is not None:
            write_csv(self.trial.curves(), join(folder, "ranking_curves.csv"))
            write_csv(projection.rename_axis("size").reset_index(), join(folder, "wer.csv"))
