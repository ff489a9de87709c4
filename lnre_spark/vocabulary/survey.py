"""The first pass over a corpus: how much text there is, when, and from which sources."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pyspark.sql import functions as F

from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.holdout import Holdout
from lnre_spark.corpus.sizes import NO_DAY, sizes_of
from lnre_spark.corpus.timeline import Clock
from lnre_spark.errors import InputError, no_words
from lnre_spark.vocabulary.cells import Grid
from lnre_spark.vocabulary.table import WordTable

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
    split: Holdout | None
    sizes: pd.DataFrame
    sources: list[str]
    has_more_sources: bool
    clock: Clock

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
        return notes + (self.split.notes() if self.split else [])


def survey(corpus: Corpus, test: Any, test_from: Any, *, needs_test: bool) -> Survey:
    holdout = None if test is None else Holdout.choose(corpus, test)
    by_source = sizes_of(corpus, source=F.col("source"))
    if by_source["tokens"].sum() == 0:
        raise no_words(corpus.name)
    if len(np.setdiff1d(by_source["day"].unique(), NO_DAY)) > MAX_DATES:
        raise InputError(
            f"{corpus.name} has over {MAX_DATES:,} different dates; check --date, or give coarser "
            "ones, as in --date \"trunc(date, 'month')\""
        )
    tokens = by_source.groupby("source")["tokens"].sum().sort_values(ascending=False, kind="stable")
    sources = [name for name in tokens[tokens > 0].index if name]
    sizes = training = by_source
    if holdout is None and (needs_test or test_from is not None):
        holdout = Holdout.choose(corpus, None, test_from, sizes=sizes)
    if holdout:
        corpus, training = holdout.corpus, holdout.training_sizes
        sizes = holdout.sizes[holdout.sizes["is_test"] | holdout.sizes["is_training"]]
    largest, has_more = sources[:MAX_SOURCES], len(sources) > MAX_SOURCES
    return Survey(corpus, holdout, sizes, largest, has_more, Clock.of(training))
