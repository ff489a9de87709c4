"""Keep a store of counts in step with a corpus, and say what changed."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pyspark.sql import SparkSession

from lnre_spark.analyses.profile.run import Profile
from lnre_spark.analyses.refresh import report
from lnre_spark.analyses.refresh.commit import Reading, commit
from lnre_spark.analyses.result import JobResult, progress, short_name
from lnre_spark.analyses.sizes import Size, parse_size
from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.split import name_of
from lnre_spark.corpus.word_lists import Vocabulary, listed_words
from lnre_spark.engine.failures import plain_errors
from lnre_spark.engine.scratch import Scratch
from lnre_spark.errors import InputError
from lnre_spark.files.paths import Location, join
from lnre_spark.files.spreadsheets import write_csv
from lnre_spark.report import page
from lnre_spark.stats.frequency.word_lists import write_vocabulary
from lnre_spark.store.changes import changed_words
from lnre_spark.store.folder import StoreFolder
from lnre_spark.store.history import read_history
from lnre_spark.store.publishing import check_table, publish
from lnre_spark.store.stored import StoredCorpus
from lnre_spark.store.update import Work
from lnre_spark.vocabulary.list_size import checked_size
from lnre_spark.vocabulary.selection import default_list
from lnre_spark.vocabulary.units import parse_rate, percent


@dataclass(frozen=True, eq=False, repr=False)
class Refresh(JobResult):
    """After a run with nothing new, `changes`, `oov_rate` and the alarm are of the last change.

    Attributes
    ----------
    profile
        Of the corpus as it now stands.
    stored
        The store as a corpus, for `counts`, `vocab` and `oov`.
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

    profile: Profile
    stored: StoredCorpus
    work: Work
    changes: pd.DataFrame
    history: pd.DataFrame
    oov_rate: float | None
    vocabulary: tuple[str, ...] | None
    notes: list[str]
    settings: dict[str, Any]

    def title(self) -> str:
        return f"What changed in {short_name(self.settings)}"

    def lines(self) -> list[str]:
        return report.lines(self)

    def blocks(self) -> list[page.Html]:
        return report.blocks(self)

    def alarm(self) -> str | None:
        limit = self.settings["max_oov"]
        if limit is None or self.oov_rate is None or self.oov_rate <= limit:
            return None
        return (
            f"{percent(self.oov_rate)} of the new text is outside the word list, above --max-oov "
            f"{percent(limit)}; the store is up to date, so renew the list (--size writes one)"
        )

    def summary(self) -> dict[str, Any]:
        last = self.history.iloc[-1:].to_dict("records")[0]
        return self.profile.summary() | {
            "generation": self.stored.manifest.generation,
            "changed": bool(self.work),
            "work": dataclasses.asdict(self.work) | {"notes": self.notes},
            "last_change": last | {"oov_rate": self.oov_rate},
            "alarm": self.alarm(),
            "settings": self.settings,
        }

    def write_files(self, folder: str) -> None:
        self.profile.write_files(folder)
        write_csv(self.changes, join(folder, "changes.csv"))
        write_csv(self.history, join(folder, "history.csv"))
        if self.vocabulary is not None:
            write_vocabulary(self.vocabulary, join(folder, "vocab.txt"))


@plain_errors()
def refresh(
    corpus: Corpus | Location,
    *,
    store: Location,
    vocab: Vocabulary | None = None,
    size: int | None = None,
    max_oov: str | float | None = None,
    out_table: str | None = None,
    at: Size | Sequence[Size] = ("2x", "10x", "100x"),
    spark: SparkSession | None = None,
    scratch: Location | Scratch | None = None,
    **options: Any,
) -> Refresh:
    """Count what is new in `corpus`, take out what is gone, commit, and profile the result.

    Parameters
    ----------
    corpus
        A location, read with a `Corpus`'s `options` on `spark` (default: the active session).
        A `Corpus` will do, but making one has already opened every file.
    store
        A folder or URI.
    vocab
        The word list in use: a file with one word a line, or the words.
    size
        Also choose a fresh list of this many words, as the `vocab` job does.
    max_oov
        Above this OOV rate of the new text (0.02 or "2%"), the result's `alarm()` gives a message.
    out_table
        A catalog table to replace with the word counts.
    at
        The sizes to forecast; see `profile`.
    """
    reading = Reading.of(corpus, spark, scratch, options)
    at = [at] if isinstance(at, str | int | float) else list(at)
    for each in at:  # before the long work
        parse_size(each)
    size, max_oov = checked_size(size), _limit(max_oov, vocab)
    listed = None if vocab is None else listed_words(vocab, "--vocab", None)
    if out_table:
        check_table(reading.spark, out_table)
    folder = StoreFolder(store)
    stored, work, sizes, result = commit(reading, folder, listed, at)

    progress.info("Comparing with the earlier text")
    changes = changed_words(stored.totals, sizes)
    past = read_history(folder, stored.manifest).to_pandas()
    notes = list(work.notes)
    if out_table:
        notes += publish(result.words, out_table, folder)
    fresh = None
    if size:
        progress.info("Choosing a fresh list")
        fresh = tuple(default_list(stored, size))
        if len(fresh) < size:
            notes.append(
                f"vocab.txt has all {len(fresh):,} words so far, fewer than --size {size:,}."
            )
    oov_rate, recorded = sizes.oov_rate, past["oov_rate"].iloc[-1]
    renewed = fresh and listed is not None and set(listed.to_pylist()) == set(fresh)
    if renewed and not work and pd.notna(recorded):
        oov_rate = float(recorded)  # a retry, after the first try's list replaced the one in use

    given: dict[str, Any] = {
        "corpus": stored.manifest.corpus,
        "store": folder.location,
        "size": size,
    }
    given |= {"vocab": name_of(vocab), "max_oov": max_oov, "out_table": out_table}
    return Refresh(
        profile=result,
        stored=stored,
        work=work,
        changes=changes,
        history=past,
        oov_rate=oov_rate,
        vocabulary=fresh,
        notes=notes,
        settings=result.settings | given,
    )


def _limit(max_oov: str | float | None, vocab: Vocabulary | None) -> float | None:
    if max_oov is None:
        return None
    if vocab is None:
        raise InputError("--max-oov needs the word list in use; give it with --vocab")
    return 0.0 if max_oov in (0, "0", "0.0", "0%") else parse_rate(max_oov, "--max-oov")
