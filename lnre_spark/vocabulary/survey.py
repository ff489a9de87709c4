"""The first pass over a corpus: how much text there is, when, and from which sources."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pyspark.sql import functions as F

from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.frames import to_driver
from lnre_spark.corpus.sizes import NO_DAY, add_up_sizes, size_rows
from lnre_spark.corpus.sources import Source
from lnre_spark.corpus.split import Split, check_options, choose_split
from lnre_spark.errors import InputError
from lnre_spark.vocabulary.cells import MAX_SOURCES
from lnre_spark.vocabulary.table import WordTable
from lnre_spark.vocabulary.timeline import Clock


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
        The largest ones, largest first.
    clock
        Of the training text.
    """

    corpus: Corpus
    split: Split | None
    sizes: pd.DataFrame
    sources: list[str]
    clock: Clock
    copies: int

    @property
    def undated_documents(self) -> int:
        return int(self.sizes.loc[self.sizes["day"] == NO_DAY, "documents"].sum())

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

    rows, sources = size_rows(corpus), []
    if corpus.has_sources:
        rows = corpus.scratch.park(add_up_sizes(rows, "day", "bucket", "source"))
        named = add_up_sizes(rows, "source").where((F.col("source") != "") & (F.col("tokens") > 0))
        largest = named.orderBy(F.desc("tokens"), "source").limit(MAX_SOURCES)
        sources = to_driver(largest)["source"].to_pylist()
    sizes = to_driver(add_up_sizes(rows, "day", "bucket")).to_pandas()
    if sizes["tokens"].sum() == 0:
        if copies:
            raise InputError(
                f"every document of {corpus.name} is also in --test, so none is left for "
                "training; use --test-from, or neither"
            )
        raise InputError(f"{corpus.name} holds no words; check --text and --where")

    if split is None and (needs_test or test_from is not None):
        split = choose_split(corpus, None, test_from, sizes)
    training = sizes if split is None else sizes[~split.holds_out(sizes)]
    return Survey(corpus, split, sizes, sources, Clock.of(training), copies)


def _without_copies(corpus: Corpus, test: Corpus) -> tuple[Corpus, int]:
    if not (corpus.has_text and test.has_text):
        return corpus, 0
    prints = (
        test.documents().where(F.col("text").isNotNull()).select(F.xxhash64("text").alias("print"))
    )
    prints = corpus.scratch.park(prints.distinct())
    documents = corpus.documents().withColumn("print", F.xxhash64("text"))
    if not (copies := documents.join(prints, "print", "left_semi").count()):
        return corpus, 0
    kept = documents.join(prints, "print", "left_anti").select(
        "text", *["date"] * corpus.has_dates, *["source"] * corpus.has_sources
    )
    applied = dict.fromkeys(("date", "date_format", "source", "id", "where"))
    return corpus.changed(Source(kept, corpus.name), text="text", dedup=False, **applied), copies
