"""What n-gram cutoffs and training sets do to a model's size, coverage and perplexity."""

from __future__ import annotations

import numpy as np
import pandas as pd

from lnre_spark.analyses.entry import job
from lnre_spark.analyses.ngrams import report, training_sets
from lnre_spark.analyses.ngrams.growth import forecast_growth
from lnre_spark.analyses.ngrams.result import NgramStudyData
from lnre_spark.analyses.ngrams.settings import WHOLE, Settings
from lnre_spark.analyses.ngrams.training_sets import TrainingSet
from lnre_spark.analyses.result import progress, settings_of
from lnre_spark.backoff.cutoffs import setting_name
from lnre_spark.backoff.models import BackoffModels
from lnre_spark.backoff.smoothing import smoother_called
from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.holdout import Holdout
from lnre_spark.errors import InputError
from lnre_spark.report import page
from lnre_spark.text.ngrams.rules import Rules

SHARED_WORDS = 1_000_000  # at most, in the one vocabulary that makes training sets comparable


class NgramStudy(NgramStudyData):
    def lines(self) -> list[str]:
        return report.lines(self)

    def blocks(self) -> list[page.Html]:
        return report.blocks(self)


@job(Settings)
def ngrams(corpus: Corpus, settings: Settings) -> NgramStudy:
    """Table 1 of Rosenfeld (1995) for any corpus, and what more text would bring."""
    if not corpus.has_text:
        raise InputError("a store keeps no n-grams; give the corpus that it was made from")
    test, test_from, size = settings.test, settings.test_from, settings.size
    cutoffs, smoother = settings.cutoff_settings, smoother_called(settings.smoothing)
    kinds, conditions = list(dict.fromkeys(settings.compare)), settings.conditions
    vocabulary = corpus.word_list(settings.vocab, "--vocab")

    progress.info("Choosing the test text")
    holdout = Holdout.choose(corpus, test, test_from)
    sizes = holdout.sizes if kinds or not holdout.is_separate else None
    sets = list(training_sets.given_sets(holdout, conditions))
    sets += training_sets.standard_sets(holdout, kinds) if kinds else []
    if vocabulary is None and (size or sets):
        progress.info("Choosing the vocabulary")
        vocabulary = training_sets.most_frequent(holdout, size or SHARED_WORDS)
    rules = Rules(corpus.tokenizer, settings.order, vocabulary)
    whole_tokens, test_tokens = training_sets.token_counts(holdout, sizes)

    tables, fallbacks, whole = [], {}, None
    for each in [TrainingSet(WHOLE, WHOLE, holdout.training_documents(), None), *sets]:
        progress.info("Counting n-grams%s", f" ({each.name})" * bool(sets))
        tokens = (each.tokens or whole_tokens) + test_tokens
        texts = training_sets.with_test(each, holdout)
        models = BackoffModels(texts, rules, tokens, cutoffs, smoother, corpus.scratch)
        whole = whole or models
        if settings.arpa or settings.srilm_counts:
            whole.check_writable("an ARPA or counts file")
        progress.info("Scoring the test text")
        about = {"training": each.name, "kind": each.kind, "tokens": models.totals["tokens"]}
        tables.append(models.evaluate().assign(**about))
        fallbacks[each.name] = models.smoother.fallbacks
    assert whole is not None

    progress.info("Forecasting")
    growth, left_out = forecast_growth(whole, holdout, rules)
    return NgramStudy(
        coverage=_with_frontier(pd.concat(tables, ignore_index=True)),
        growth=growth,
        models=whole,
        fallbacks={name: orders for name, orders in fallbacks.items() if orders},
        test=str(holdout),
        left_out=left_out,
        settings=settings_of(corpus, settings, cutoffs=[setting_name(each) for each in cutoffs]),
    )


def _with_frontier(coverage: pd.DataFrame) -> pd.DataFrame:
    """`best_for_size` marks each model that beats all smaller ones."""
    perplexity = coverage.sort_values(["bytes", "perplexity"], kind="stable")["perplexity"]
    return coverage.assign(best_for_size=perplexity < perplexity.cummin().shift(fill_value=np.inf))
