"""How well each method predicts the vocabulary of text that it has not seen."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lnre_spark.analyses.evaluate import report
from lnre_spark.analyses.evaluate.drawing import draw_pool, is_far_below
from lnre_spark.analyses.result import JobResult, progress, settings_of, short_name
from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.sizes import NO_DAY
from lnre_spark.engine.failures import plain_errors
from lnre_spark.errors import InputError, no_words
from lnre_spark.evaluation.experiment import run_experiment, score
from lnre_spark.evaluation.findings import check_findings
from lnre_spark.evaluation.methods import METHODS, Method
from lnre_spark.evaluation.splits import Design, choose_splits, room_for
from lnre_spark.files.paths import join
from lnre_spark.files.spreadsheets import write_csv
from lnre_spark.report import page
from lnre_spark.stats.frequency.arrays import checked
from lnre_spark.stats.frequency.spectra import Spectra

PAPERS_TRAINING = 1_000_000
LEAST_TRAINING = 200
POOL_TOKENS = 120_000_000  # the most that the driver holds, at four bytes each
_SPARE = 1.1  # the share drawn is random, and must not fall short


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(JobResult):
    """
    Attributes
    ----------
    errors
        A row per sample, method, quantity and factor; see `experiment.run_experiment`.
    scores
        The same summed up over the samples; see `experiment.score`.
    findings
        The paper's findings, each confirmed or not.
    overlapping
        Whether the samples are repeated splits of the same text.
    """

    job = "evaluate"

    spectra: Spectra
    design: Design
    overlapping: bool
    errors: pd.DataFrame
    scores: pd.DataFrame
    findings: pd.DataFrame
    settings: dict[str, Any]

    def title(self) -> str:
        return f"Predicting the vocabulary of {short_name(self.settings)}"

    def lines(self) -> list[str]:
        return report.lines(self)

    def blocks(self) -> list[page.Html]:
        return report.blocks(self)

    def summary(self) -> dict[str, Any]:
        return {
            "documents": self.spectra.documents,
            "tokens": self.spectra.token.N,
            "types": self.spectra.token.V,
            "overlapping": self.overlapping,
            "scores": report.select(self.scores, "types").to_dict("records"),
            "findings": self.findings.to_dict("records"),
            "settings": self.settings,
        }

    def write_files(self, folder: str) -> None:
        write_csv(self.errors, join(folder, "errors.csv"))
        write_csv(self.scores, join(folder, "scores.csv"))


@plain_errors()
def evaluate(
    corpus: Corpus,
    *,
    factors: Sequence[float] = (1, 2, 3),
    samples: int = 20,
    training: int | None = None,
    methods: Sequence[str] | Mapping[str, Method] = tuple(METHODS),
    chronological: bool = False,
    control: bool = True,
    order: int = 1,
    seed: int = 0,
) -> Evaluation:
    """Train each method on some documents, and compare its predictions with other documents.

    This is the experiment of Baroni and Evert (2007). The text is tokenized twice in all.

    Parameters
    ----------
    factors
        The sizes to predict, as multiples of `training`.
    samples
        They share no document if the corpus is large enough, else it is split that many times.
    training
        Tokens to train on: by default a million, or as many as the corpus has room for.
    methods
        Names from `METHODS`, or a mapping from names to such functions.
    chronological
        Train on the earliest documents of each sample.
    control
        Repeat everything with the words in random order.
    order
        Count n-grams of this many words; sizes are then numbers of n-grams.
    """
    chosen, multiples = _methods(methods), _factors(factors)
    samples = int(checked(samples, "--samples", least=1, whole=True))
    seed = int(checked(seed, "--seed", whole=True))
    if order not in range(1, 6):
        raise InputError(f"--order is {order}; choose from 1 to 5")
    if chronological and not corpus.has_dates:
        raise InputError("--chronological needs dates; name their column with --date")
    room = room_for(multiples[-1])
    if training is not None:
        training = int(checked(training, "--training", least=LEAST_TRAINING, whole=True))
        if training * room > POOL_TOKENS / _SPARE:
            raise InputError(
                f"one sample would take {training * room:,.0f} tokens, above the limit of "
                f"{POOL_TOKENS / _SPARE:,.0f}; lower --training or --factors"
            )

    # Sentences have fewer n-grams than words.
    wanted = min(samples * (training or PAPERS_TRAINING) * room * _SPARE**order, POOL_TOKENS)
    spectra, share = None, 1.0
    if not is_far_below(corpus, wanted):
        progress.info("Counting words")
        spectra = corpus.spectra()
        share = wanted / max(spectra.token.N, 1)
    progress.info("Drawing documents")
    pool = draw_pool(corpus, share, seed=seed, order=order)
    if order == 1 and share >= 1 and len(pool.ids) == 0:
        raise no_words(corpus.name)
    if chronological and (pool.days == NO_DAY).all():
        raise InputError("--chronological needs dates, and no document has one; check --date")
    training = training or min(PAPERS_TRAINING, int(len(pool.ids) / room))
    if training < LEAST_TRAINING:
        raise InputError(
            f"{len(pool.ids):,} {'tokens' if order == 1 else 'n-grams'} are too few to test a "
            f"factor of {multiples[-1]:g}, which needs {LEAST_TRAINING * room:,.0f}; "
            "use more text or lower --factors"
        )

    progress.info("Fitting and predicting")
    design = Design(samples, training, multiples, chronological, seed)
    splits, overlapping = choose_splits(pool, design)
    with ThreadPoolExecutor() as background:  # Spark counts a small corpus while the driver fits
        counted = background.submit(lambda: spectra or corpus.spectra())
        errors = run_experiment(splits, design, chosen, control=control)
    spectra = counted.result()
    if errors.loc[errors["text"] == "original", "error"].isna().all():
        raise InputError(f"no method could predict: {errors['failure'].iloc[0]}")
    scores = score(errors)
    options = {**vars(design), "methods": list(chosen), "control": control, "order": order}
    settings = settings_of(corpus, **options)
    return Evaluation(
        spectra, design, overlapping, errors, scores, check_findings(scores), settings
    )


def _factors(factors: Sequence[float]) -> tuple[float, ...]:
    values = np.unique(checked(factors, "a factor"))
    if len(values) == 0 or values[0] == 0:
        raise InputError(f"--factors is {factors}; give numbers above 0, as in 1,3,10")
    return tuple(values.tolist())


def _methods(methods: Sequence[str] | Mapping[str, Method]) -> dict[str, Method]:
    if isinstance(methods, Mapping) and methods:
        return dict(methods)
    names = [name.lower() for name in ([methods] if isinstance(methods, str) else methods)]
    if unknown := [name for name in names or [""] if name not in METHODS]:
        raise InputError(f"unknown method {unknown[0]!r}; choose from {', '.join(METHODS)}")
    return {name: METHODS[name] for name in names}
