"""What `refresh` finds, and its files."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any

import pandas as pd

from lnre_spark.analyses.profile.result import ProfileData
from lnre_spark.analyses.result import JobResult, short_name
from lnre_spark.errors import worded
from lnre_spark.files.paths import join
from lnre_spark.files.spreadsheets import write_csv
from lnre_spark.report import page
from lnre_spark.stats.frequency.word_lists import write_vocabulary
from lnre_spark.store.stored import Store
from lnre_spark.store.update import Work
from lnre_spark.store.word_counts import export_word_counts
from lnre_spark.vocabulary.units import percent


@dataclass(frozen=True, eq=False, repr=False)
class RefreshData(JobResult):
    """`changes`, `oov_rate` and the alarm are of the latest new text, whichever run found it.

    Attributes
    ----------
    profile
        Of the corpus as it now stands.
    stored
        The store, for `counts`, `vocab` and `oov`.
    work
        How many files (or dates) this run added, counted again and removed.
    changes
        New, rising and falling words.
    history
        A row for each run that changed the counts.
    oov_rate
        Of the new text under `vocab`; None without either.
    vocabulary
        The fresh list of `size` words, best first.
    """

    job = "refresh"
    lasting = ("vocab.txt",)

    profile: ProfileData
    stored: Store
    work: Work
    changes: pd.DataFrame
    history: pd.DataFrame
    oov_rate: float | None
    vocabulary: tuple[str, ...] | None
    notes: list[str]
    settings: dict[str, Any]
    _profile_blocks: list[page.Html]

    def title(self) -> str:
        return f"What changed in {short_name(self.settings)}"

    def alarm(self) -> str | None:
        limit = self.settings["max_oov"]
        if limit is None or self.oov_rate is None or self.oov_rate <= limit:
            return None
        return worded(
            f"{percent(self.oov_rate)} of the new text is outside the word list, above --max-oov "
            f"{percent(limit)}; the store is up to date, so renew the list (--size writes one)"
        )

    def runs_with_new_text(self) -> pd.DataFrame:
        return self.history[self.history["new_tokens"] > 0]

    def summary(self) -> dict[str, Any]:
        last = self.history.iloc[-1:].to_dict("records")[0]
        return self.profile.summary() | {
            "generation": self.stored.manifest.generation,
            "changed": bool(self.work),
            "work": dataclasses.asdict(self.work) | {"notes": self.notes},
            "last_change": last | {"oov_rate": self.oov_rate},
            "last_new_text": self.runs_with_new_text().iloc[-1:].to_dict("records")[0],
            "alarm": self.alarm(),
            "settings": self.settings,
        }

    def write_files(self, folder: str) -> None:
        export_word_counts(self.stored, join(folder, "words.parquet"))
        self.profile.spectra.token.write(join(folder, "token.spc"))
        self.profile.spectra.document.write(join(folder, "document.spc"))
        write_csv(self.changes, join(folder, "changes.csv"))
        write_csv(self.history, join(folder, "history.csv"))
        if self.vocabulary is not None:
            write_vocabulary(self.vocabulary, join(folder, "vocab.txt"))
