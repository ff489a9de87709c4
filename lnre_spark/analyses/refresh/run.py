"""Keep a store of counts in step with a corpus, and say what changed."""

from __future__ import annotations

import pandas as pd

from lnre_spark.analyses.entry import job
from lnre_spark.analyses.refresh import report
from lnre_spark.analyses.refresh.commit import Reading, commit
from lnre_spark.analyses.refresh.result import RefreshData
from lnre_spark.analyses.refresh.settings import Settings
from lnre_spark.analyses.result import progress
from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.word_lists import listed_words
from lnre_spark.errors import worded
from lnre_spark.files.paths import Location
from lnre_spark.report import page
from lnre_spark.store.changes import changed_words
from lnre_spark.store.folder import StoreFolder
from lnre_spark.store.history import read_history
from lnre_spark.store.publishing import check_table, publish
from lnre_spark.vocabulary.selection import default_list


class Refresh(RefreshData):
    def lines(self) -> list[str]:
        return report.lines(self)

    def blocks(self) -> list[page.Html]:
        return report.blocks(self)


@job(Settings)
def refresh(corpus: Corpus | Location, settings: Settings) -> Refresh:
    """Count what is new in `corpus`, take out what is gone, commit, and profile the result.

    Parameters
    ----------
    corpus
        Best a location: making a `Corpus` has already opened every file.
    spark
        By default, the active session.
    scratch
        As for `Corpus`.
    """
    reading = Reading.of(corpus, settings.spark, settings.scratch, settings.corpus_options)
    size, out_table = settings.size, settings.out_table
    listed = None if settings.vocab is None else listed_words(settings.vocab, "--vocab", None)
    if out_table:
        check_table(reading.spark, out_table)
    folder = StoreFolder(settings.store)
    stored, work, sizes, result = commit(reading, folder, listed, settings.at)

    progress.info("Comparing with the earlier text")
    changes = changed_words(stored.totals, sizes)
    past = read_history(folder, stored.manifest).to_pandas()
    notes = list(work.notes)
    if out_table:
        notes += publish(result.words, out_table, folder)
    fresh = None
    if size:
        progress.info("Choosing a fresh list")
        fresh = tuple(default_list(stored, size))
        if len(fresh) < size:
            notes.append(
                f"vocab.txt has all {len(fresh):,} words so far, fewer than --size {size:,}."
            )
    oov_rate, recorded = sizes.oov_rate, past["oov_rate"].iloc[-1]
    renewed = fresh and listed is not None and set(listed.to_pylist()) == set(fresh)
    if renewed and not work and pd.notna(recorded):
        oov_rate = float(recorded)  # a retry, after the first try's list replaced the one in use

    given = {
        "corpus": stored.manifest.corpus,
        "store": folder.location,
        "max_oov": settings.oov_limit,
    }
    return Refresh(
        profile=result,
        stored=stored,
        work=work,
        changes=changes,
        history=past,
        oov_rate=oov_rate,
        vocabulary=fresh,
        notes=[worded(note) for note in notes],
        settings=result.settings | settings.recorded() | given,
    )
