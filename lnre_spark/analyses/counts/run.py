"""Word lists and spectra by period, source or any column."""

from __future__ import annotations

from lnre_spark.analyses.counts import report
from lnre_spark.analyses.counts.result import CountsData
from lnre_spark.analyses.counts.settings import Settings
from lnre_spark.analyses.counts.sliced import SlicedCounts
from lnre_spark.analyses.entry import job
from lnre_spark.analyses.result import progress, settings_of
from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.split import choose_split
from lnre_spark.errors import no_words
from lnre_spark.report import page
from lnre_spark.vocabulary.given import score_list

TOP_WORDS = 20


class Counts(CountsData):
    def lines(self) -> list[str]:
        return report.lines(self)

    def blocks(self) -> list[page.Html]:
        return report.blocks(self)


@job(Settings)
def counts(corpus: Corpus, settings: Settings) -> Counts:
    r"""Count words, or n-grams of `order` words, in each slice of a corpus.

    With a half-life :math:`h`, a token of age :math:`t` has the `weight` :math:`2^{-t / h}`, and
    an undated one has none.
    """
    words = corpus.word_list(settings.vocab, "--vocab")
    given = None
    if words is not None:
        progress.info("Scoring the list")
        given = score_list(words, choose_split(corpus, settings.test, settings.test_from))

    progress.info("Counting")
    counted = SlicedCounts.of(corpus, settings.by, settings.order, settings.half_life_days)
    slices, totals = counted.sizes()
    if not totals["documents"]:
        raise no_words(corpus.name)
    top_words, totals["types"] = counted.top_words(TOP_WORDS)
    return Counts(
        by=counted.by,
        words=counted.words(),
        spectra=counted.spectra(),
        slices=slices,
        top_words=top_words,
        totals=totals,
        newest=counted.newest,
        given=given,
        settings=settings_of(corpus, settings, by=counted.by),
    )
