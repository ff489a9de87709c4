"""What n-gram cutoffs and training sets do to a model's size, coverage and perplexity."""

from __future__ import annotations

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame

from lnre_spark.analyses.ngrams import report, training_sets
from lnre_spark.analyses.ngrams.growth import forecast_growth
from lnre_spark.analyses.ngrams.training_sets import WHOLE, TrainingSet
from lnre_spark.analyses.result import JobResult, progress, settings_of, short_name
from lnre_spark.backoff.cutoffs import Settings, parse_cutoffs, setting_name
from lnre_spark.backoff.models import BackoffModels
from lnre_spark.backoff.smoothing import smoother_called
from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.sizes import add_up_sizes, size_rows
from lnre_spark.corpus.split import check_options, choose_split, name_of
from lnre_spark.corpus.word_lists import Vocabulary
from lnre_spark.engine.failures import plain_errors
from lnre_spark.engine.frames import to_driver
from lnre_spark.errors import InputError
from lnre_spark.files.paths import Location, join
from lnre_spark.files.spreadsheets import write_csv
from lnre_spark.report import page
from lnre_spark.stats.frequency.arrays import checked
from lnre_spark.text.ngrams.rules import Rules, check_order

SHARED_WORDS = 1_000_000  # at most, in the one vocabulary that makes training sets comparable


@dataclass(frozen=True, eq=False, repr=False)
class NgramStudy(JobResult):
    """
    Attributes
    ----------
    coverage
        A row per training set and cutoff setting, as in coverage.csv.
    growth
        A row per order and multiple of the training text: the forecast `ngrams` and `coverage`.
    models
        Of the whole training text; `write_arpa` and `write_counts` export them.
    fallbacks
        For each training set, the orders whose discounts could not be estimated.
    """

    job = "ngrams"

    coverage: pd.DataFrame
    growth: pd.DataFrame
    models: BackoffModels
    fallbacks: dict[str, list[int]]
    test: str
    left_out: dict[str, str]
    settings: dict[str, Any]

    def best(self, budget: float = np.inf) -> pd.Series | None:
        """The row of `coverage` with the lowest perplexity in at most `budget` bytes."""
        fitting = self.coverage[self.coverage["bytes"] <= budget]
        return fitting.sort_values(["perplexity", "bytes"]).iloc[0] if len(fitting) else None

    def title(self) -> str:
        return f"N-gram models of {short_name(self.settings)}"

    def lines(self) -> list[str]:
        return report.lines(self)

    def blocks(self) -> list[page.Html]:
        return report.blocks(self)

    def summary(self) -> dict[str, Any]:
        totals, best = self.models.totals, self.best(self.settings["budget"] or np.inf)
        return {
            **{name: totals[name] for name in ("documents", "tokens", "types", "sentences")},
            "test": {"text": self.test}
            | {name: totals[f"test_{name}"] for name in ("tokens", "sentences", "oov")},
            "coverage": self.coverage.to_dict("records"),
            "best": None if best is None else best[["training", "cutoffs"]].to_dict(),
            "discounts": {k: each[1:] for k, each in self.models.smoother.discounts.items()},
            "fallback_discounts": self.fallbacks,
            "warnings": report.warnings(self),
            "growth": self.growth.to_dict("records"),
            "left_out": self.left_out,
            "settings": self.settings,
        }

    def write_files(self, folder: str) -> None:
        write_csv(self.coverage, join(folder, "coverage.csv"))
        write_csv(self.growth, join(folder, "growth.csv"))
        for cutoffs in self.models.settings if self.settings["arpa"] else ():
            progress.info("Writing the model with cutoffs %s", setting_name(cutoffs))
            self.models.write_arpa(cutoffs, join(folder, f"model-{setting_name(cutoffs)}.arpa"))
        if self.settings["srilm_counts"]:
            progress.info("Writing the counts")
            self.models.write_counts(join(folder, "counts.txt"))


@plain_errors()
def ngrams(
    corpus: Corpus,
    *,
    test: Corpus | DataFrame | Location | None = None,
    test_from: datetime.date | str | None = None,
    size: int | None = None,
    vocab: Vocabulary | None = None,
    order: int = 3,
    cutoffs: Settings | None = None,
    smoothing: str = "kn",
    budget: float | None = None,
    arpa: bool = False,
    srilm_counts: bool = False,
    compare: str | Sequence[str] = (),
    train: Mapping[str, str] | Sequence[str] = (),
) -> NgramStudy:
    """Table 1 of Rosenfeld (1995) for any corpus, and what more text would bring.

    Parameters
    ----------
    test, test_from
        The test text; by default the newest 5% of the corpus, which is then not trained on.
    size, vocab
        Keep only the most frequent words, or those of a list or file. Others become `<unk>`.
    cutoffs
        Settings such as "1-2", which drops bigrams seen once and trigrams seen up to twice.
    smoothing
        "kn" (interpolated modified Kneser-Ney) or "katz".
    budget
        In bytes: the report names the best model that fits.
    arpa, srilm_counts
        Have `save` write each setting's model, or the counts.
    compare, train
        More training sets: by "amount", "date" or "source", or named SQL conditions on the rows.
    """
    if not corpus.has_text:
        raise InputError("a store keeps no n-grams; give the corpus that it was made from")
    if size is not None and vocab is not None:
        raise InputError("--size and --vocab each choose the vocabulary; give one of them")
    size = None if size is None else int(checked(size, "--size", least=1, whole=True))
    budget = None if budget is None else float(checked(budget, "--budget", least=1))
    check_order(order)
    check_options(test, test_from)
    settings, smoother = parse_cutoffs(cutoffs, order), smoother_called(smoothing)
    kinds, conditions = training_sets.parse_kinds(compare), training_sets.parse_conditions(train)
    vocabulary = corpus.word_list(vocab, "--vocab")

    progress.info("Choosing the test text")
    split, sizes = None if test is None else choose_split(corpus, test), None
    if kinds or split is None:
        by = "day", "bucket", *["source"] * ("source" in kinds)
        sizes = to_driver(
            add_up_sizes(size_rows(split.corpus if split else corpus), *by)
        ).to_pandas()
    split = split or choose_split(corpus, None, test_from, sizes)
    sets = list(training_sets.given_sets(split, conditions))
    sets += training_sets.standard_sets(split, sizes, kinds) if kinds else []
    if vocabulary is None and (size or sets):
        progress.info("Choosing the vocabulary")
        vocabulary = training_sets.most_frequent(split, size or SHARED_WORDS)
    rules = Rules(corpus.tokenizer, order, vocabulary)
    whole_tokens, test_tokens = training_sets.token_counts(split, sizes)

    tables, fallbacks, whole = [], {}, None
    for each in [TrainingSet(WHOLE, WHOLE, split.training_documents(), None), *sets]:
        progress.info("Counting n-grams%s", f" ({each.name})" * bool(sets))
        tokens = (each.tokens or whole_tokens) + test_tokens
        texts = training_sets.with_test(each, split)
        models = BackoffModels(texts, rules, tokens, settings, smoother, corpus.scratch)
        whole = whole or models
        if arpa or srilm_counts:
            whole.check_writable("an ARPA or counts file")
        progress.info("Scoring the test text")
        about = {"training": each.name, "kind": each.kind, "tokens": models.totals["tokens"]}
        tables.append(models.evaluate().assign(**about))
        fallbacks[each.name] = models.smoother.fallbacks
    assert whole is not None

    progress.info("Forecasting")
    growth, left_out = forecast_growth(whole, split, rules)
    return NgramStudy(
        coverage=_with_frontier(pd.concat(tables, ignore_index=True)),
        growth=growth,
        models=whole,
        fallbacks={name: orders for name, orders in fallbacks.items() if orders},
        test=str(split),
        left_out=left_out,
        settings=settings_of(
            corpus,
            test=name_of(test),
            test_from=test_from,
            size=size,
            vocab=name_of(vocab),
            order=order,
            cutoffs=[setting_name(each) for each in settings],
            smoothing=smoothing,
            budget=budget,
            arpa=arpa,
            srilm_counts=srilm_counts,
            compare=kinds,
            train=conditions,
        ),
    )


def _with_frontier(coverage: pd.DataFrame) -> pd.DataFrame:
    """`best_for_size` marks each model that beats all smaller ones."""
    perplexity = coverage.sort_values(["bytes", "perplexity"], kind="stable")["perplexity"]
    return coverage.assign(best_for_size=perplexity < perplexity.cummin().shift(fill_value=np.inf))
