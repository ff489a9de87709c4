"""Which words, and how many, best cover new text."""

from __future__ import annotations

from lnre_spark.analyses.entry import job
from lnre_spark.analyses.result import progress, settings_of
from lnre_spark.analyses.vocab import report
from lnre_spark.analyses.vocab.result import VocabData
from lnre_spark.analyses.vocab.settings import Settings
from lnre_spark.corpus.corpus import Corpus
from lnre_spark.errors import InputError
from lnre_spark.report import page
from lnre_spark.vocabulary import selection
from lnre_spark.vocabulary.choice import Choice, Plan, choose
from lnre_spark.vocabulary.recipes import Frequency
from lnre_spark.vocabulary.request import Request
from lnre_spark.vocabulary.size import Slopes
from lnre_spark.vocabulary.survey import survey
from lnre_spark.vocabulary.trial import Trial


class Vocab(VocabData):
    def lines(self) -> list[str]:
        return report.lines(self)

    def blocks(self) -> list[page.Html]:
        return report.blocks(self)


@job(Settings)
def vocab(corpus: Corpus, settings: Settings) -> Vocab:
    """Rank the words for the text that comes next, and choose how many to keep."""
    size, rate, target = settings.size, settings.wanted_rate, settings.target
    request = Request.of(
        settings.ranking, settings.window, settings.half_life, settings.leak, target is not None
    )
    chosen_slopes = Slopes.given(settings.slopes, settings.experiments)
    listed = corpus.word_list(settings.include, "--include")
    required = [] if listed is None else listed.to_pylist()
    if size is not None and len(required) > size:
        raise InputError(f"--include holds {len(required):,} words; raise --size above {size:,}")
    target_text = None if target is None else corpus.companion(target)

    def size_by(trial: Trial | None) -> int:
        if trial is None:
            raise InputError("too few documents to find a size on held-out text; give --size")
        if rate is not None:
            return trial.size_for(rate)
        return int(chosen_slopes.project(trial.sizes, trial.rates)["midway"].idxmin())

    progress.info("Measuring the text")
    found = survey(corpus, settings.test, settings.test_from, needs_test=False)
    progress.info("Counting words")
    table = found.count(request.grid(found), target_text)
    table.check_size(size or 1)

    progress.info("Choosing a ranking")
    plan = Plan.of(table)
    if request.fixed:
        choice = Choice(request.fixed, request.fixed)
    else:
        about = size or size_by(Trial.run(table, plan.trial, [Frequency()]))
        choice = choose(table, plan, request.kind, about)
    trial = Trial.run(table, plan.trial, [choice.on_trial, *choice.rivals], size)
    ranked_size = size or size_by(trial)

    progress.info("Ranking the words")
    best = selection.best_words(table, choice.final, ranked_size)
    return Vocab(
        words=tuple(selection.including(best, required, size)),
        ranking=selection.ranked_words(table, choice.final),
        method=choice.final,
        ranked_size=ranked_size,
        included=len(set(required).difference(best)),
        trial=trial,
        trial_text=str(found.split or plan.trial_text(table.grid.timeline)),
        slopes=chosen_slopes,
        totals=found.totals(table),
        notes=found.notes(),
        settings=settings_of(corpus, settings),
    )
