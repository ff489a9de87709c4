"""The first pass over a corpus: how much text there is, when, and from which sources."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pyspark.sql import Window
from pyspark.sql import functions as F

from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.documents import is_blank
from lnre_spark.corpus.sizes import NO_DAY, add_up_sizes, size_rows, sizes_of
from lnre_spark.corpus.split import Split, check_options, choose_split
from lnre_spark.engine.frames import to_driver
from lnre_spark.errors import InputError, no_words
from lnre_spark.formats.sources import Source
from lnre_spark.vocabulary.cells import Grid
from lnre_spark.vocabulary.table import WordTable
from lnre_spark.vocabulary.timeline import Clock

MAX_DATES = 150_000  # every day of four centuries
MAX_SOURCES = 500  # the others are counted as one
TOKENS_PER_SHARD = 4_000_000


@dataclass(frozen=True, eq=False)
class Survey:
    """
    Attributes
    ----------
    corpus
        Without its `copies`: the documents that repeat one of a separate test text.
    sizes
        The `sizes_of` that corpus, with any test text in it.
    sources
        The `MAX_SOURCES` largest, largest first.
    clock
        Of the training text.
    """

    corpus: Corpus
    split: Split | None
    sizes: pd.DataFrame
    sources: list[str]
    has_more_sources: bool
    clock: Clock
    copies: int

    @property
    def undated_documents(self) -> int:
        return int(self.sizes.loc[self.sizes["day"] == NO_DAY, "documents"].sum())

    def count(self, grid: Grid, target: Corpus | None = None) -> WordTable:
        """In shards that depend on sizes alone, so that no result depends on the cores."""
        training = grid.timeline.tokens.sum()
        others = [self.split.test_corpus] if self.split and self.split.is_separate else []
        held_out = self.sizes["tokens"].sum() - training
        held_out += sum(sizes_of(text)["tokens"].sum() for text in [*others, target] if text)
        shard_count = int(max(training, held_out)) // TOKENS_PER_SHARD + 1
        return WordTable.count(self.corpus, grid, shard_count, self.split, target)

    def totals(self, table: WordTable) -> dict[str, int]:
        return {
            "documents": int(self.sizes["documents"].sum()),
            "tokens": int(self.sizes["tokens"].sum()),
            "types": table.corpus_types,
            "undated_documents": self.undated_documents,
            "training_tokens": table.total("tokens", table.is_training),
            "test_documents": table.total("documents", table.is_test),
            "test_tokens": table.total("tokens", table.is_test),
        }

    def notes(self) -> list[str]:
        """What was done with documents that needed a decision."""
        notes = []
        if self.undated_documents and self.clock.dated:
            notes.append(
                f"Undated documents: {self.undated_documents:,}. They are training text, "
                "taken to be older than all the rest."
            )
        if self.has_more_sources:
            notes.append(f"Only the {MAX_SOURCES} largest sources are told apart.")
        if self.copies:
            notes.append(
                f"Copies of test documents, which were left out of training: {self.copies:,}."
            )
        return notes


def survey(corpus: Corpus, test: Any, test_from: Any, *, needs_test: bool) -> Survey:
    check_options(test, test_from)
    split, copies = None, 0
    if test is not None:
        split = choose_split(corpus, test)
        corpus, copies = _without_copies(corpus, split.test_corpus)
        split = dataclasses.replace(split, corpus=corpus)

    sizes, sources = _sizes_and_sources(corpus)
    if sizes["tokens"].sum() == 0:
        if copies:
            raise InputError(
                f"every document of {corpus.name} is also in --test, so none is left for "
                "training; use --test-from, or neither"
            )
        raise no_words(corpus.name)

    if split is None and (needs_test or test_from is not None):
        split = choose_split(corpus, None, test_from, sizes)
    training = sizes if split is None else sizes[~split.holds_out(sizes)]
    largest, has_more = sources[:MAX_SOURCES], len(sources) > MAX_SOURCES
    return Survey(corpus, split, sizes, largest, has_more, Clock.of(training), copies)


def _sizes_and_sources(corpus: Corpus) -> tuple[pd.DataFrame, list[str]]:
    """The `sizes_of` the corpus and its sources, largest first, from one Spark job."""
    # Each row is added up twice: by its day and bucket, and by its source with -1 for both.
    kinds = "stack(2, day, bucket, null, -1, -1, source) as (day, bucket, source)"
    twice = size_rows(corpus).selectExpr("tokens", "documents", kinds)
    sums = add_up_sizes(twice, "day", "bucket", "source")
    sums = sums.where("bucket >= 0 or (source != '' and tokens > 0)")
    rank = F.row_number().over(Window.partitionBy("bucket").orderBy(F.desc("tokens"), "source"))
    found = to_driver(sums.withColumn("rank", rank).where(F.col("rank") <= MAX_DATES + 2))
    named = found["bucket"].to_numpy() < 0
    sizes = found.filter(~named).select(["day", "bucket", "tokens", "documents"]).to_pandas()
    if len(np.setdiff1d(sizes["day"].unique(), NO_DAY)) > MAX_DATES:
        raise InputError(
            f"{corpus.name} has over {MAX_DATES:,} different dates; check --date, or give coarser "
            "ones, as in --date \"trunc(date, 'month')\""
        )
    return sizes, found.filter(named).sort_by("rank")["source"].to_pylist()


def _without_copies(corpus: Corpus, test: Corpus) -> tuple[Corpus, int]:
    if not (corpus.has_text and test.has_text):
        return corpus, 0
    texts = test.documents()
    prints = texts.where(~is_blank(texts)).select(F.xxhash64("text").alias("print"))
    prints = corpus.scratch.park(prints.distinct())
    documents = corpus.documents().withColumn("print", F.xxhash64("text"))
    if not (copies := documents.join(prints, "print", "left_semi").count()):
        return corpus, 0
    kept = documents.join(prints, "print", "left_anti").select(
        "text", *["date"] * corpus.has_dates, *["source"] * corpus.has_sources
    )
    applied = dict.fromkeys(("date", "date_format", "source", "id", "where"))
    return corpus.changed(Source(kept, corpus.name), text="text", dedup=False, **applied), copies
