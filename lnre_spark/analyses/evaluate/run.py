"""How well each method predicts the vocabulary of text that it has not seen."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from lnre_spark.analyses.entry import job
from lnre_spark.analyses.evaluate import report
from lnre_spark.analyses.evaluate.drawing import draw_pool, is_far_below
from lnre_spark.analyses.evaluate.result import EvaluationData
from lnre_spark.analyses.evaluate.settings import LEAST_TRAINING, Settings
from lnre_spark.analyses.result import progress, settings_of
from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.sizes import NO_DAY
from lnre_spark.errors import InputError, no_words
from lnre_spark.evaluation.experiment import run_experiment, score
from lnre_spark.evaluation.findings import check_findings
from lnre_spark.evaluation.methods import METHODS, Method
from lnre_spark.evaluation.splits import Design, choose_splits, room_for
from lnre_spark.report import page

PAPERS_TRAINING = 1_000_000
POOL_TOKENS = 120_000_000  # the most that the driver holds, at four bytes each
_SPARE = 1.1  # the share drawn is random, and must not fall short


class Evaluation(EvaluationData):
    def lines(self) -> list[str]:
        return report.lines(self)

    def blocks(self) -> list[page.Html]:
        return report.blocks(self)


@job(Settings)
def evaluate(corpus: Corpus, settings: Settings) -> Evaluation:
    """Train each method on some documents, and compare its predictions with other documents.

    This is the experiment of Baroni and Evert (2007). The text is tokenized twice in all.
    `methods` may also map names to functions like those in `evaluation.methods.METHODS`.
    """
    chosen, multiples = _methods(settings.methods), tuple(sorted(set(settings.factors)))
    samples, training, seed = settings.samples, settings.training, settings.seed
    order, chronological = settings.order, settings.chronological
    if chronological and not corpus.has_dates:
        raise InputError("--chronological needs dates; name their column with --date")
    room = room_for(multiples[-1])
    if training is not None and training * room > POOL_TOKENS / _SPARE:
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
        errors = run_experiment(splits, design, chosen, control=settings.control)
    spectra = counted.result()
    if errors.loc[errors["text"] == "original", "error"].isna().all():
        raise InputError(f"no method could predict: {errors['failure'].iloc[0]}")
    scores = score(errors)
    recorded = settings_of(corpus, settings, **vars(design), methods=list(chosen))
    return Evaluation(
        spectra, design, overlapping, errors, scores, check_findings(scores), recorded
    )


def _methods(methods: Sequence[str] | Mapping[str, Method] | None) -> dict[str, Method]:
    if isinstance(methods, Mapping):
        return dict(methods)
    return {name: METHODS[name] for name in methods or METHODS}
