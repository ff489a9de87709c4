"""The spectra of word classes and of groups of documents, from one pass over a corpus."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.counting import add_up, is_word
from lnre_spark.corpus.slices import named_slices
from lnre_spark.corpus.spectra import spectra_by
from lnre_spark.engine.frames import from_driver
from lnre_spark.errors import InputError
from lnre_spark.files.paths import Location
from lnre_spark.stats.frequency.spectra import Spectra
from lnre_spark.text.tally import Tally

MOST_SAMPLES = 1000

Words = Location | Iterable[str]


class Matching(NamedTuple):
    """The words in which a Java regular expression finds a match."""

    name: str
    pattern: str


class Listed(NamedTuple):
    """The words in a list or, if not `inside`, all others."""

    name: str
    words: Words
    inside: bool


class Sample(NamedTuple):
    """One class within one group. A part that the comparison lacks is empty."""

    word_class: str
    group: str

    def __str__(self) -> str:
        return " in ".join(part for part in self if part)


class Counted(NamedTuple):
    samples: dict[Sample, Spectra]
    totals: dict[str, int]  # the whole corpus's documents, tokens and types


def count_samples(
    corpus: Corpus, classes: Sequence[Matching | Listed], by: Sequence[str]
) -> Counted:
    """The spectra of every class in every group; without classes, of all the group's words."""
    slices, others = named_slices(by, has_dates=corpus.has_dates, has_sources=corpus.has_sources)
    groups = {f"group_{index}": value for index, value in enumerate(slices.values())}
    tests = [_membership(corpus, each, f"listed_{index}") for index, each in enumerate(classes)]
    counts, types = add_up(corpus.partial_counts(groups, others=others), list(groups)), None
    if groups:
        counts = corpus.scratch.park(counts)
        types = _types_across_groups(counts, max(len(classes), 1))
    for _, words in tests:
        counts = counts if words is None else counts.join(words, "word", "left")
    # The rows that count documents belong to every class. The last class holds all words.
    members = [F.when(~is_word() | test, index) for index, (test, _) in enumerate(tests)]
    indexes = F.filter(F.array(*members, F.lit(len(classes))), lambda index: index.isNotNull())
    spectra = spectra_by(counts.withColumn("class", F.explode(indexes)), ["class", *groups])
    names = [each.name for each in classes] or [""]
    samples = {}
    for key in sorted(spectra, key=lambda key: [(value is None, value) for value in key]):
        if key[0] < len(names):
            group = ", ".join("(none)" if v is None else str(v) or "(empty)" for v in key[1:])
            samples[Sample(names[key[0]], group)] = spectra[key]
    whole = [each for key, each in spectra.items() if key[0] == len(classes)]
    totals = {
        "documents": sum(each.documents for each in whole),
        "tokens": sum(each.token.N for each in whole),
        "types": types or sum(each.token.V for each in whole),
    }
    return Counted(samples, totals)


def _membership(
    corpus: Corpus, word_class: Matching | Listed, flag: str
) -> tuple[Column, DataFrame | None]:
    """The test of a word, and the table that must be joined for it."""
    if isinstance(word_class, Matching):
        return F.col("word").rlike(_checked_pattern(corpus, word_class)), None
    words = _as_counted(corpus, word_class).withColumn(flag, F.lit(True))
    return F.col(flag).isNotNull() == word_class.inside, words


def _checked_pattern(corpus: Corpus, word_class: Matching) -> str:
    pattern = "(?U)" + word_class.pattern  # or \w and \b would know only ASCII
    try:
        corpus.spark.sql("VALUES (1)").select(F.lit("").rlike(pattern)).collect()  # runs no job
    except Exception as error:
        if "pattern" not in str(error).lower():
            raise
        raise InputError(
            f"class {word_class.name}: {word_class.pattern!r} is no regular expression; "
            "write it as in '^re', 'ness$' or '^un.+able$'"
        ) from None
    return pattern


def _as_counted(corpus: Corpus, word_class: Listed) -> DataFrame:
    """A list's distinct words, spelt as the corpus's tokenizer would spell them."""
    words = corpus.word_list(word_class.words, f"the list of class {word_class.name}")
    return from_driver(
        corpus.spark, pa.table({"word": words}).cast(pa.schema({"word": pa.string()}))
    )


def _types_across_groups(counts: DataFrame, classes: int) -> int:
    """Too many groups are refused here, before their spectra reach the driver."""
    types, groups = counts.agg(
        F.count_distinct(F.when(is_word(), F.col("word"))),
        F.count(F.when(F.col("tally") == Tally.DOCUMENTS.value, 1)),
    ).collect()[0]
    if groups * classes > MOST_SAMPLES:
        raise InputError(
            f"there are {groups * classes:,} samples to compare, and the limit is "
            f"{MOST_SAMPLES:,}; choose a coarser --by, or some groups with --where"
        )
    return types
