"""The training sets that `lnre ngrams` puts side by side, and their vocabulary."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from lnre_spark.analyses.ngrams.settings import WHOLE
from lnre_spark.corpus.documents import with_buckets
from lnre_spark.corpus.holdout import Holdout
from lnre_spark.corpus.sizes import sizes_of, to_date
from lnre_spark.corpus.timeline import Clock
from lnre_spark.engine.frames import to_driver
from lnre_spark.errors import InputError
from lnre_spark.formats import columns
from lnre_spark.text.ngrams.markers import RESERVED

_AMOUNTS, _PERIODS, _SOURCES = (1 / 2, 1 / 4, 1 / 8), 4, 4


class TrainingSet(NamedTuple):
    name: str
    kind: str
    documents: DataFrame
    tokens: int | None  # where known before counting


def given_sets(holdout: Holdout, conditions: Mapping[str, str]) -> Iterator[TrainingSet]:
    """The training documents that meet each condition, as their earliest row does."""
    for name, condition in conditions.items():
        _, kind = columns.resolve(holdout.corpus.origin.frame, f"({condition})", "--train")
        if kind.typeName() != "boolean":
            raise InputError(f"--train {name}: {condition!r} is neither true nor false; compare it")
        documents = with_buckets(holdout.corpus.documents(f"({condition})"))
        meets = documents[documents.columns.index(f"({condition})")]
        documents = documents.where(holdout.is_training & meets)
        if documents.isEmpty():
            raise InputError(f"--train {name}: no training text meets {condition!r}; loosen it")
        yield TrainingSet(name, "given", documents, None)


def standard_sets(holdout: Holdout, kinds: Sequence[str]) -> list[TrainingSet]:
    """The paper's comparisons, from the `tokens` of each `day`, `bucket` and `source`."""
    sizes = holdout.sizes
    if "source" in kinds:
        sizes = sizes_of(holdout.corpus, source=F.col("source"), is_training=holdout.is_training)
    sizes = sizes[sizes["is_training"] & (sizes["tokens"] > 0)]
    sets: list[TrainingSet] = []
    for kind in kinds:
        parts = {"amount": _newest, "date": _periods, "source": _largest_sources}[kind](sizes)
        found = {
            name: TrainingSet(
                name, kind, holdout.training_documents().where(condition), int(tokens)
            )
            for name, condition, tokens in parts
            if 0 < tokens < sizes["tokens"].sum()
        }
        if not found:
            wanted = "documents" if kind == "amount" else f"{kind}s"
            raise InputError(
                f"the training text has too few {wanted} for --compare {kind}; omit it"
            )
        sets += found.values()
    return sets


def _newest(sizes: pd.DataFrame) -> Iterator[tuple[str, Column, int]]:
    clock = Clock.of(sizes)
    for share in _AMOUNTS if len(clock.times) else ():
        start = clock.start_of_newest(share)
        tokens = clock.tokens[clock.times >= start].sum()
        drawn = f"{tokens / clock.tokens.sum():.0%} at random"
        yield f"from {to_date(start)}" if clock.dated else drawn, clock.column() >= start, tokens


def _periods(sizes: pd.DataFrame) -> Iterator[tuple[str, Column, int]]:
    if not (clock := Clock.of(sizes)).dated:
        return
    periods = clock.cut(clock.start_of_newest(part / _PERIODS) for part in range(1, _PERIODS))
    for period in range(len(periods) - 1, 0, -1):
        first, last = int(periods.first[period]), int(periods.last[period])
        name = f"{to_date(first)} to {to_date(last)}"
        yield name, clock.column().between(first, last), periods.tokens[period]


def _largest_sources(sizes: pd.DataFrame) -> Iterator[tuple[str, Column, int]]:
    tokens = sizes.groupby("source")["tokens"].sum().sort_values(ascending=False, kind="stable")
    for source, size in tokens.head(_SOURCES).items():
        yield f"source {source}", F.col("source") == source, size


def most_frequent(holdout: Holdout, size: int) -> pa.Array:
    words = holdout.corpus.count(where=holdout.is_training).words()
    ranked = words.where(~F.col("word").isin(*RESERVED)).orderBy(F.desc("tf"), "word")
    chosen = to_driver(ranked.limit(min(size, 2**31 - 1)).select("word"))
    return chosen["word"].cast(pa.large_string()).combine_chunks()


def token_counts(holdout: Holdout, sizes: pd.DataFrame | None) -> tuple[int, int]:
    """Of the training and the test text; estimates, where nothing has been counted yet."""
    test = 0
    if holdout.is_separate:
        test = holdout.test_corpus.estimated_tokens()
    if sizes is None:
        return holdout.corpus.estimated_tokens(), test
    held_out = int(sizes["tokens"][sizes["is_test"]].sum())
    return int(sizes["tokens"][sizes["is_training"]].sum()), test + held_out


def with_test(training: TrainingSet, holdout: Holdout) -> list[DataFrame]:
    """Kept apart, as one may be text and the other ready tokens."""
    if training.kind == WHOLE and not holdout.is_separate:  # one scan serves both
        documents = with_buckets(holdout.corpus.documents()).where(~holdout.is_copy)
        return [documents.select("text", "document_hash", holdout.is_test.alias("is_test"))]
    return [
        training.documents.select("text", "document_hash"),
        holdout.test_documents().select("text", "document_hash", F.lit(True).alias("is_test")),
    ]
