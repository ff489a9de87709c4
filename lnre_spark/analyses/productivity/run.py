"""Which word class, author or genre has the larger vocabulary, and which still grows."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import pandas as pd

from lnre_spark.analyses.productivity import report
from lnre_spark.analyses.productivity.classes import Listed, Matching, Words, count_samples
from lnre_spark.analyses.productivity.comparison import Comparison
from lnre_spark.analyses.result import JobResult, progress, settings_of, short_name
from lnre_spark.analyses.sizes import Size, parse_size
from lnre_spark.corpus.corpus import Corpus
from lnre_spark.engine.failures import plain_errors
from lnre_spark.errors import InputError, no_words
from lnre_spark.files.paths import join
from lnre_spark.files.spreadsheets import write_csv
from lnre_spark.report import page
from lnre_spark.stats.frequency.spectra import Spectra
from lnre_spark.stats.models.families import family_named
from lnre_spark.stats.models.fitting import Fit

T = TypeVar("T")
Named = Mapping[str, T] | Iterable[tuple[str, T]]


@dataclass(frozen=True, eq=False, repr=False)
class Productivity(JobResult):
    """
    Attributes
    ----------
    table
        A row per sample, as in productivity.csv, indexed by the sample's name.
    fits
        By the same names, for the samples that could be fitted.
    """

    job = "productivity"

    table: pd.DataFrame
    fits: dict[str, Fit]
    comparison: Comparison
    totals: dict[str, int]
    settings: dict[str, Any]

    @property
    def spectra(self) -> dict[str, Spectra]:
        """Each sample's token and document spectra."""
        return {str(name): each for name, each in self.comparison.samples.items()}

    def title(self) -> str:
        return f"Productivity in {short_name(self.settings)}"

    def lines(self) -> list[str]:
        return report.lines(self)

    def blocks(self) -> list[page.Html]:
        return report.blocks(self)

    def summary(self) -> dict[str, Any]:
        return {
            **self.totals,
            "size": self.comparison.size,
            "echo_adjusted": self.comparison.echo_adjusted,
            "samples": self.table.to_dict("records"),
            "params": {name: each.params for name, each in self.fits.items()},
            "settings": self.settings,
        }

    def write_files(self, folder: str) -> None:
        write_csv(self.table, join(folder, "productivity.csv"))


@plain_errors()
def productivity(
    corpus: Corpus,
    classes: Named[str] = (),
    *,
    in_list: Named[Words] = (),
    not_in_list: Named[Words] = (),
    by: str | Sequence[str] = (),
    at: Size | None = None,
    model: str = "gigp",
) -> Productivity:
    """Compare the vocabulary and hapax rate of word classes, or of groups, at equal size.

    Parameters
    ----------
    classes
        Names and regular expressions, such as ``{"re": "^re", "ness": "ness$"}``.
    in_list, not_in_list
        Names and word lists: files with one word a line, or the words themselves.
    by
        A column or period whose groups are compared; with classes, each class in each group.
    at
        The size: tokens, or a multiple of the default, such as "10x". By default no sample
        has to be extrapolated.
    model
        The model that is fitted to each sample.
    """
    wanted: list[Matching | Listed] = [Matching(*each) for each in _pairs(classes)]
    wanted += [Listed(*each, inside=True) for each in _pairs(in_list)]
    wanted += [Listed(*each, inside=False) for each in _pairs(not_in_list)]
    if not wanted and not by:
        raise InputError("there is nothing to compare; give --class re='^re' or --by source")
    if twice := [name for name, count in Counter(c.name for c in wanted).items() if count > 1]:
        raise InputError(f"two classes are named {twice[0]!r}; give each a name of its own")
    model, size = family_named(model).name, None if at is None else parse_size(at)

    progress.info("Counting words")
    samples, totals = count_samples(corpus, wanted, by)
    if not totals["tokens"]:
        raise no_words(corpus.name)
    if not any(each.token.N for each in samples.values()):
        raise InputError(
            f"no word is in {' or '.join(each.name for each in wanted)}; "
            "check the patterns, and note that words are lower-cased without --keep-case"
        )

    progress.info("Fitting and comparing")
    comparison = Comparison.of(samples)
    if size is not None:
        comparison = Comparison.of(samples, size.tokens(comparison.size))
    table, fits = comparison.table(model)
    definitions = {each.name: _definition(each) for each in wanted}
    return Productivity(
        table=table,
        fits={str(name): each for name, each in fits.items()},
        comparison=comparison,
        totals=totals,
        settings=settings_of(corpus, classes=definitions, by=by, at=at, model=model),
    )


def _pairs(named: Named[T]) -> list[tuple[str, T]]:
    pairs: list[Any] = list(named.items() if isinstance(named, Mapping) else named)
    if any(isinstance(pair, str) for pair in pairs):
        raise InputError(f"{named!r} has no names; write classes as {{'re': '^re'}}")
    return pairs


def _definition(word_class: Matching | Listed) -> str:
    if isinstance(word_class, Matching):
        return f"the words that match {word_class.pattern}"
    words = word_class.words
    source = os.fspath(words) if isinstance(words, str | os.PathLike) else "a given list"
    return f"the words {'in' if word_class.inside else 'not in'} {source}"
