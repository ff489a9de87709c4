"""Word lists and spectra by period, source or any column."""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pyspark.sql import DataFrame

from lnre_spark.analyses.counts import report
from lnre_spark.analyses.counts.files import write_spectra, write_words
from lnre_spark.analyses.counts.sliced import SlicedCounts
from lnre_spark.analyses.result import JobResult, progress, settings_of, short_name
from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.split import check_options, choose_split, name_of
from lnre_spark.corpus.word_lists import Vocabulary
from lnre_spark.engine.failures import plain_errors
from lnre_spark.errors import InputError, no_words
from lnre_spark.files.paths import Location, join
from lnre_spark.files.spreadsheets import write_csv
from lnre_spark.report import page
from lnre_spark.vocabulary.given import ListScore, score_list
from lnre_spark.vocabulary.units import Time, parse_days

TOP_WORDS = 20


@dataclass(frozen=True, eq=False, repr=False)
class Counts(JobResult):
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

    def title(self) -> str:
        return f"Counts of {short_name(self.settings)}"

    def lines(self) -> list[str]:
        return report.lines(self)

    def blocks(self) -> list[page.Html]:
        return report.blocks(self)

    def summary(self) -> dict[str, Any]:
        return {
            **self.totals,
            "slices": len(self.slices),
            "weighted_at": self.newest,
            "given": self.given and self.given.summary(),
            "settings": self.settings,
        }

    def write_files(self, folder: str) -> None:
        write_words(self.words, self.slices[self.by], join(folder, "words.parquet"))
        write_spectra(self.spectra, self.by, join(folder, "spectra.csv"))
        write_csv(self.slices, join(folder, "slices.csv"))
        if self.given:
            write_csv(self.given.curve, join(folder, "oov_curve.csv"))


@plain_errors()
def counts(
    corpus: Corpus,
    *,
    by: Sequence[str] = (),
    half_life: Time | None = None,
    order: int = 1,
    vocab: Vocabulary | None = None,
    test: Corpus | DataFrame | Location | None = None,
    test_from: datetime.date | str | int | None = None,
) -> Counts:
    r"""Count words, or n-grams of `order` words, in each slice of a corpus.

    Parameters
    ----------
    by
        `day`, `week`, `month`, `year`, `month_of_year`, `source`, or any columns.
    half_life
        Such as "1y". Adds a `weight`, in which a token of age :math:`t` counts for
        :math:`2^{-t / h}`, and an undated one for nothing.
    vocab
        A file or list of words, best first, whose OOV curve is wanted.
    test, test_from
        The text for that curve. By default, the newest 5%.
    """
    days = None if half_life is None else parse_days(half_life, "--half-life")
    words = corpus.word_list(vocab, "--vocab")
    check_options(test, test_from)
    if words is None and (test is not None or test_from is not None):
        raise InputError("a test text is for scoring a list; give --vocab, or use lnre oov")

    given = None
    if words is not None:
        progress.info("Scoring the list")
        given = score_list(words, choose_split(corpus, test, test_from))

    progress.info("Counting")
    counted = SlicedCounts.of(corpus, by, order, days)
    slices, totals = counted.sizes()
    if not totals["documents"]:
        raise no_words(corpus.name)
    top_words, totals["types"] = counted.top_words(TOP_WORDS)
    return Counts(
        by=counted.by,
        words=counted.words(),
        spectra=counted.spectra(),
        slices=slices,
        top_words=top_words,
        totals=totals,
        newest=counted.newest,
        given=given,
        settings=settings_of(
            corpus,
            by=counted.by,
            half_life=half_life,
            order=order,
            vocab=name_of(vocab),
            test=name_of(test),
            test_from=test_from,
        ),
    )
