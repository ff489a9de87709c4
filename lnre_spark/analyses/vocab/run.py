"""Which words, and how many, best cover new text."""

from __future__ import annotations

import dataclasses
import datetime
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pyspark.sql import DataFrame

from lnre_spark.analyses.result import JobResult, progress, settings_of, short_name
from lnre_spark.analyses.vocab import report
from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.split import name_of
from lnre_spark.corpus.word_lists import Vocabulary
from lnre_spark.engine.failures import plain_errors
from lnre_spark.errors import InputError
from lnre_spark.files.paths import Location, for_spark, join
from lnre_spark.files.spreadsheets import write_csv
from lnre_spark.report import page
from lnre_spark.stats.frequency.word_lists import write_vocabulary
from lnre_spark.vocabulary import selection
from lnre_spark.vocabulary.choice import Choice, Plan, choose
from lnre_spark.vocabulary.intervals import Estimate
from lnre_spark.vocabulary.list_size import checked_size
from lnre_spark.vocabulary.recipes import Frequency, Ranking
from lnre_spark.vocabulary.request import Request
from lnre_spark.vocabulary.size import Numbers, Slopes, optimal_sizes
from lnre_spark.vocabulary.survey import survey
from lnre_spark.vocabulary.trial import Trial
from lnre_spark.vocabulary.units import Time, parse_rate


@dataclass(frozen=True, eq=False, repr=False)
class Vocab(JobResult):
    """
    Attributes
    ----------
    words
        The vocabulary, best first.
    ranking
        A Spark DataFrame of all words: `rank`, `word`, `score`, `tf`, `df`.
    method
        The ranking that was chosen.
    ranked_size
        The size before `include` added `included` words or put them in the place of others.
    trial
        The same choice, made without `trial_text` and tried on it; None if no text can be held out.
    totals
        The corpus's `documents`, `undated_documents`, `tokens` and `types`.
    """

    job = "vocab"

    words: tuple[str, ...]
    ranking: DataFrame
    method: Ranking
    ranked_size: int
    included: int
    trial: Trial | None
    trial_text: str
    slopes: Slopes
    totals: dict[str, int]
    notes: list[str]
    settings: dict[str, Any]

    @property
    def size(self) -> int:
        return len(self.words)

    @property
    def oov_rate(self) -> Estimate | None:
        return self.trial.rate(self.ranked_size) if self.trial else None

    @property
    def gain(self) -> Estimate | None:
        """The share of plain frequency's OOV tokens that were saved in the trial."""
        return self.trial.gain(self.ranked_size) if self.trial else None

    @property
    def projection(self) -> pd.DataFrame | None:
        """By size, the projected WER points above the minimum."""
        return self.slopes.project(self.trial.sizes, self.trial.rates) if self.trial else None

    def title(self) -> str:
        return f"A vocabulary from {short_name(self.settings)}"

    def lines(self) -> list[str]:
        return report.lines(self)

    def blocks(self) -> list[page.Html]:
        return report.blocks(self)

    def summary(self) -> dict[str, Any]:
        tried = {}
        if self.trial:
            tried = {
                "oov_rate": self.trial.rate(self.ranked_size).value,
                "gain": self.trial.gain(self.ranked_size).as_dict(),
                "trial_text": self.trial_text,
                "trial": self.trial.comparison(self.ranked_size).to_dict("records"),
                "optimal_sizes": optimal_sizes(self.projection).to_dict("records"),
            }
        return {
            **self.totals,
            "size": self.size,
            "included": self.included,
            "ranking": self.method.name,
            "ranking_settings": self.method.settings(),
            **tried,
            "slopes": dataclasses.asdict(self.slopes),
            "notes": self.notes,
            "settings": self.settings,
        }

    def write_files(self, folder: str) -> None:
        write_vocabulary(self.words, join(folder, "vocab.txt"))
        if self.settings["cmu"]:
            write_vocabulary(self.words, join(folder, "cmu.vocab"))
        self.ranking.write.parquet(for_spark(join(folder, "ranking.parquet")))
        if self.trial and (projection := self.projection) is not None:
            write_csv(self.trial.curves(), join(folder, "ranking_curves.csv"))
            write_csv(projection.rename_axis("size").reset_index(), join(folder, "wer.csv"))


@plain_errors()
def vocab(
    corpus: Corpus,
    *,
    size: int | None = None,
    oov_rate: str | float | None = None,
    slopes: Slopes | Numbers | None = None,
    experiments: Numbers | None = None,
    ranking: str = "auto",
    window: Time | None = None,
    half_life: Time | None = None,
    leak: str | float | None = None,
    target: Corpus | DataFrame | Location | None = None,
    include: Vocabulary | None = None,
    cmu: bool = False,
    test: Corpus | DataFrame | Location | None = None,
    test_from: datetime.date | str | int | None = None,
) -> Vocab:
    """Rank the words for the text that comes next, and choose how many to keep.

    Parameters
    ----------
    size, oov_rate
        The number of words, or the rate to reach ("2%" or 0.02). By default, the size with the
        lowest projected word error rate, by `slopes` or `experiments` (see `Slopes`).
    ranking
        `auto`, `frequency`, `window`, `decay`, `mixture` or `regression`.
    window, half_life, leak
        Fix a window or a decay that would otherwise be tuned: "2y", "18m", "1%" a week.
    target
        Weight sources and periods to resemble this text.
    include
        A file or list of words that must be in.
    cmu
        Also save the list in the CMU toolkit's sorted form.
    test, test_from
        A text to try the list on, which is kept out of it. By default the list uses all text.
    """
    size = checked_size(size)
    if size is not None and oov_rate is not None:
        raise InputError("--size and --oov-rate each set the size; give one of them")
    rate = None if oov_rate is None else parse_rate(oov_rate, "--oov-rate")
    request = Request.of(ranking, window, half_life, leak, target is not None)
    chosen_slopes = Slopes.given(slopes, experiments)
    listed = corpus.word_list(include, "--include")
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
    found = survey(corpus, test, test_from, needs_test=False)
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
    options: dict[str, Any] = {"size": size, "oov_rate": oov_rate, "ranking": ranking, "cmu": cmu}
    options |= {"window": window, "half_life": half_life, "leak": leak}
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
        settings=settings_of(
            corpus,
            **options,
            target=name_of(target),
            include=name_of(include),
            test=name_of(test),
            test_from=test_from,
        ),
    )
