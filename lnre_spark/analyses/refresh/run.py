"""Keep a store of counts in step with a corpus, and say what changed."""

from __future__ import annotations

from pyspark.sql import SparkSession

from lnre_spark.analyses.entry import job
from lnre_spark.analyses.refresh import report
from lnre_spark.analyses.refresh.commit import commit
from lnre_spark.analyses.refresh.result import RefreshData
from lnre_spark.analyses.refresh.settings import Settings
from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.word_lists import listed_words
from lnre_spark.engine.scratch import Scratch
from lnre_spark.engine.session import session
from lnre_spark.errors import InputError, worded
from lnre_spark.files.paths import Location
from lnre_spark.formats.sources import Source
from lnre_spark.report import page
from lnre_spark.store.changes import read_changes
from lnre_spark.store.folder import StoreFolder
from lnre_spark.store.history import read_history
from lnre_spark.store.oov import ListInUse
from lnre_spark.store.publishing import check_replaceable, check_table, publish
from lnre_spark.store.stored import Store, is_store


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
        By default, that of `lnre.session()`.
    scratch
        As for `Corpus`.
    """
    spark, text, scratch = _unopened(corpus, settings)
    folder, size, out_table = StoreFolder(settings.store), settings.size, settings.out_table
    in_use = None
    if settings.vocab is not None:
        in_use = ListInUse(listed_words(settings.vocab, "--vocab", None), is_replaced=bool(size))
    if out_table:
        check_table(spark, out_table)
        check_replaceable(spark, out_table, folder)
    manifest, found = commit(spark, text, folder, scratch, in_use, settings)

    notes = list(found.work.notes)
    if out_table:
        notes += publish(found.profile.words, out_table, folder)
    if size and found.fresh_list is not None and (length := len(found.fresh_list)) < size:
        notes.append(f"vocab.txt has all {length:,} words so far, fewer than --size {size:,}.")
    given = {"corpus": manifest.corpus, "store": folder.location, "max_oov": settings.oov_limit}
    return Refresh(
        profile=found.profile,
        stored=Store(spark, folder, manifest, scratch),
        work=found.work,
        changes=read_changes(folder, manifest).to_pandas(),
        history=read_history(folder, manifest).to_pandas(),
        oov_rate=found.oov_rate,
        vocabulary=found.fresh_list,
        notes=[worded(note) for note in notes],
        _profile_blocks=found.profile_blocks,
        settings=found.profile.settings | settings.recorded() | given,
    )


def _unopened(
    corpus: Corpus | Location, settings: Settings
) -> tuple[SparkSession, Source | Location, Scratch]:
    """What a `Corpus` is made from. Making one would open every file."""
    if isinstance(corpus, Store) or (not isinstance(corpus, Corpus) and is_store(corpus)):
        raise InputError("the corpus is itself a store; give the text, and the store as --store")
    given = settings.scratch
    scratch = given if isinstance(given, Scratch) else Scratch(given)
    if isinstance(corpus, Corpus):
        return corpus.spark, corpus.origin, scratch if given else corpus.scratch
    return settings.spark or session(), corpus, scratch
