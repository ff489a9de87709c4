"""The choice of a test text, and of the training text that it never leaks into."""

from __future__ import annotations

import contextlib
import datetime
import os
import re
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import pandas as pd
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.documents import BUCKETS, with_buckets
from lnre_spark.corpus.sizes import NO_DAY, day_number, sizes_of, to_date
from lnre_spark.errors import InputError, no_words
from lnre_spark.formats.sources import read_listing

if TYPE_CHECKING:
    from lnre_spark.files.paths import Location

TEST_PERCENT = 5


@dataclass(frozen=True, eq=False)
class Split:
    """Training text is `corpus` where `is_training`; test text is `test_corpus` where `is_test`.

    The conditions are over `date` and `document_bucket`, as `Corpus.partial_counts` takes them.
    Undated documents are training text.
    """

    corpus: Corpus
    test_corpus: Corpus
    start: datetime.date | None = None  # test text is from this date on,
    buckets: int = 0  # or in the buckets below this, or else all of another corpus

    @property
    def is_separate(self) -> bool:
        return self.start is None and not self.buckets

    @property
    def is_test(self) -> Column:
        if self.start is not None:
            return F.coalesce(F.unix_date("date") >= day_number(self.start), F.lit(False))
        return F.col("document_bucket") < self.buckets if self.buckets else F.lit(True)

    @property
    def is_training(self) -> Column:
        return F.lit(True) if self.is_separate else ~self.is_test

    def training_documents(self) -> DataFrame:
        return with_buckets(self.corpus.documents()).where(self.is_training)

    def test_documents(self) -> DataFrame:
        return with_buckets(self.test_corpus.documents()).where(self.is_test)

    def holds_out(self, sizes: pd.DataFrame) -> pd.Series:
        """Which rows of the corpus's `sizes_of` are test text."""
        if self.start is not None:
            return sizes["day"] >= day_number(self.start)
        return sizes["bucket"] < self.buckets if self.buckets else sizes["tokens"] < 0

    def __str__(self) -> str:
        if self.start is not None:
            return f"the text from {self.start} on"
        return "documents drawn at random" if self.buckets else self.test_corpus.name


def choose_split(
    corpus: Corpus,
    test: Corpus | DataFrame | Location | None = None,
    test_from: datetime.date | str | int | None = None,
    sizes: pd.DataFrame | None = None,
) -> Split:
    """`test`, the documents from `test_from` on, the newest 5%, or else 5% of the documents.

    Unless `test` is given, this reads the text once for its `sizes_of`, if those are not given.
    """
    check_options(test, test_from)
    if test is not None:
        test_corpus = corpus.companion(test)
        return Split(_without_files_of(test_corpus, corpus), test_corpus)
    start = None if test_from is None else parse_date(test_from)
    sizes = sizes_of(corpus) if sizes is None else sizes
    if sizes["tokens"].sum() == 0:
        raise no_words(corpus.name)
    days = sizes.loc[(sizes["day"] != NO_DAY) & (sizes["tokens"] > 0), "day"]
    if start is not None:
        _check_period(start, days)
        return Split(corpus, corpus, start=start)
    if (day := newest_day(sizes)) is not None:
        return Split(corpus, corpus, start=to_date(day))
    if buckets := drawn_buckets(sizes):
        return Split(corpus, corpus, buckets=buckets)
    raise InputError(f"{corpus.name} has too few documents to hold some out; give --test a text")


def _without_files_of(test: Corpus, corpus: Corpus) -> Corpus:
    """A test file often lies in the corpus's own folder."""
    ours, theirs = corpus.origin.listing, test.origin.listing
    if ours is None or theirs is None or test.options.where:
        return corpus
    files = tuple(sorted(set(ours.files) - set(theirs.files)))
    if len(files) in (0, len(ours.files)):
        return corpus
    listing, given = replace(ours, files=files), corpus.options
    return corpus.changed(
        read_listing(corpus.spark, listing, given.text, given.encoding, corpus.name)
    )


def check_options(test: object, test_from: datetime.date | str | int | None) -> None:
    """Refuse what is wrong with the options themselves, before any text is read."""
    if test_from is not None:
        parse_date(test_from)
        if test is not None:
            raise InputError("--test and --test-from each choose the test text; give one of them")


def newest_day(sizes: pd.DataFrame) -> int | None:
    """The latest day from which on there are 5% of the dated tokens, if any come before it."""
    tokens = sizes[sizes["day"] != NO_DAY].groupby("day")["tokens"].sum()
    from_here = tokens[::-1].cumsum()
    enough = from_here[100 * from_here >= TEST_PERCENT * tokens.sum()]
    return int(enough.index[0]) if len(enough) and enough.iloc[0] < tokens.sum() else None


def drawn_buckets(sizes: pd.DataFrame) -> int:
    """How many of the first buckets hold 5% of the documents; 0 if that leaves no others."""
    documents = sizes.groupby("bucket")["documents"].sum().reindex(range(BUCKETS), fill_value=0)
    drawn = documents.cumsum().to_numpy()
    last = int((100 * drawn >= TEST_PERCENT * drawn[-1]).argmax())
    return last + 1 if drawn[last] < drawn[-1] else 0


def parse_date(value: datetime.date | str | int) -> datetime.date:
    """An ISO date, or the first day of a month or year."""
    if isinstance(value, datetime.datetime):
        return (value.astimezone(datetime.UTC) if value.tzinfo else value).date()
    if match := re.fullmatch(r"(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?", str(value).strip()):
        with contextlib.suppress(ValueError):
            return datetime.date(*(int(part or 1) for part in match.groups()))
    raise InputError(f"--test-from {value} is not a date; write year-month-day, as in 2024-01-31")


def name_of(text: object) -> str | None:
    """What a job's settings call a text or a word list that it was given."""
    if isinstance(text, str | os.PathLike):
        return os.fspath(text)
    return text.name if isinstance(text, Corpus) else None if text is None else type(text).__name__


def _check_period(start: datetime.date, days: pd.Series) -> None:
    if days.empty:
        raise InputError(f"--test-from {start} needs dates, and there are none; see --date")
    if not days.min() < day_number(start) <= days.max():
        empty = "test" if day_number(start) > days.max() else "training"
        raise InputError(
            f"--test-from {start} leaves no {empty} text; choose a date after "
            f"{to_date(days.min())}, up to {to_date(days.max())}"
        )
