"""Which data is worth having: Rosenfeld's (1995) studies of the OOV rate."""

from __future__ import annotations

import datetime
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame

from lnre_spark.analyses.oov import report
from lnre_spark.analyses.oov.studies import setup
from lnre_spark.analyses.oov.studies.amount import best_point
from lnre_spark.analyses.oov.studies.design import Study
from lnre_spark.analyses.oov.studies.edge import Edge, tokens_per_year
from lnre_spark.analyses.oov.studies.remaining import Remaining, remaining_words
from lnre_spark.analyses.result import JobResult, progress, settings_of, short_name
from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.split import name_of
from lnre_spark.corpus.word_lists import Vocabulary
from lnre_spark.engine.failures import plain_errors
from lnre_spark.files.paths import Location, join
from lnre_spark.files.spreadsheets import write_csv
from lnre_spark.report import page
from lnre_spark.vocabulary.coverage import Question, groups_of, measure
from lnre_spark.vocabulary.given import ListScore, score_list
from lnre_spark.vocabulary.intervals import Estimate, change
from lnre_spark.vocabulary.list_size import checked_size
from lnre_spark.vocabulary.lists import Sums
from lnre_spark.vocabulary.survey import survey

_CURVE_COLUMNS = ["study", "list", "tokens", "size", "oov_rate", "oov_low", "oov_high"]


@dataclass(frozen=True, eq=False, repr=False)
class OovStudies(JobResult):
    """
    Attributes
    ----------
    size, oov_rate
        The size at which lists are compared, and the rate there of plain frequency in all training
        text, whose `plain_curve` has `size` and `oov_rate`.
    studies
        By name: `season`, `amount`, `recency`, `source`, `source_equal_size` and `backwards`.
    left_out
        By name, why the data cannot support a study.
    given, given_change
        The score of the user's list, and its OOV tokens against a plain list of the same size.
    """

    job = "oov"

    size: int
    oov_rate: Estimate
    plain_curve: pd.DataFrame
    studies: dict[str, Study]
    left_out: dict[str, str]
    remaining: Remaining
    edge: Edge
    given: ListScore | None
    given_change: Estimate | None
    test_text: str
    totals: dict[str, int]
    notes: list[str]
    settings: dict[str, Any]

    @property
    def curves(self) -> pd.DataFrame:
        """The OOV rate of every `list` of every `study`, at a range of sizes."""
        tokens = self.totals["training_tokens"]
        curves = [self.plain_curve.assign(study="all", list="all training text", tokens=tokens)]
        curves += [study.curves.assign(study=name) for name, study in self.studies.items()]
        if self.given:
            shown = self.given.curve[self.given.curve["size"].isin(self.plain_curve["size"])]
            curves.append(shown.assign(study="given", list="the given list"))
        table = pd.concat(curves, ignore_index=True).reindex(columns=_CURVE_COLUMNS)
        return table.astype({"tokens": "Int64"})

    def title(self) -> str:
        return f"Which data in {short_name(self.settings)} is worth having"

    def lines(self) -> list[str]:
        return report.lines(self)

    def blocks(self) -> list[page.Html]:
        return report.blocks(self)

    def summary(self) -> dict[str, Any]:
        studies = {
            name: {
                "finding": study.finding,
                "effect": study.effect.as_dict(),
                "lists": study.table.to_dict("records"),
            }
            for name, study in self.studies.items()
        }
        return {
            **self.totals,
            "test_text": self.test_text,
            "size": self.size,
            "oov_rate": self.oov_rate.value,
            "studies": studies,
            "left_out": self.left_out,
            "remaining": self.remaining.summary(),
            "edge": self.edge.summary(),
            "given": self.given and self.given.summary(),
            "notes": self.notes,
            "settings": self.settings,
        }

    def write_files(self, folder: str) -> None:
        write_csv(self.curves, join(folder, "curves.csv"))


@plain_errors()
def oov(
    corpus: Corpus,
    *,
    size: int | None = None,
    vocab: Vocabulary | None = None,
    test: Corpus | DataFrame | Location | None = None,
    test_from: datetime.date | str | int | None = None,
) -> OovStudies:
    """Compare word lists from different parts of a corpus by their OOV rate on a test text.

    Parameters
    ----------
    size
        The size at which lists are compared. By default, a round one that covers about 98% of
        the training text.
    vocab
        A file or list of words, best first, to be scored too.
    test, test_from
        Another text, or the date from which on this one is test text. By default, the newest 5%.
    """
    asked, words = checked_size(size), corpus.word_list(vocab, "--vocab")
    progress.info("Measuring the text")
    found = survey(corpus, test, test_from, needs_test=True)
    assert found.split is not None
    progress.info("Counting words")
    table = found.count(setup.grid(found))
    table.check_size(asked or 1)
    size = asked or setup.default_size(table)

    progress.info("Scoring the lists")
    designs, left_out = setup.designs(table)
    sizes, best = setup.curve_sizes(size), Sums.of_cells(table.is_training)
    plain_sizes = np.union1d(sizes, [size if words is None else len(words)])
    questions = [Question(best, plain_sizes, groups_of(table, table.is_test))]
    questions += [Question(each.lists, sizes, each.groups) for each in designs.values()]
    plain, *others = measure(table, questions)
    coverages = dict(zip(designs, others, strict=True))
    studies = {name: design.conclude(coverages[name], size) for name, design in designs.items()}

    progress.info("Looking at the missed words")
    end = plain.end(0, size)
    if name := next((name for name in ("backwards", "amount") if name in studies), None):
        number = best_point(studies[name].table["oov_rate"].to_numpy())
        best, end = designs[name].lists.only(number), coverages[name].end(number, size)
    given = None if words is None else score_list(words, found.split)
    training_tokens = table.total("tokens", table.is_training)
    drift = studies["recency"].effect if "recency" in studies else None
    return OovStudies(
        size=size,
        oov_rate=plain.rate(0, size),
        plain_curve=pd.DataFrame({"size": plain_sizes, "oov_rate": plain.rates()[0]}),
        studies=studies,
        left_out=left_out,
        remaining=remaining_words(table, best, end),
        edge=Edge(size, table.count_at(size), training_tokens, tokens_per_year(found.clock), drift),
        given=given,
        given_change=change(given.missed, plain.at(given.size)[0]) if given else None,
        test_text=str(found.split),
        totals=found.totals(table),
        notes=found.notes(),
        settings=settings_of(
            corpus, size=asked, vocab=name_of(vocab), test=name_of(test), test_from=test_from
        ),
    )
