"""The first half of a refresh: count what is new, profile the result, and commit both."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import SparkSession

from lnre_spark.analyses.profile.run import Profile, profile
from lnre_spark.analyses.result import progress
from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.options import Options
from lnre_spark.engine.scratch import Scratch
from lnre_spark.errors import InputError
from lnre_spark.files.paths import Location
from lnre_spark.formats.sources import Source
from lnre_spark.settings.numbers import Size
from lnre_spark.stats.forecast import forecast
from lnre_spark.store import history
from lnre_spark.store.changes import Sizes, sizes_of_change
from lnre_spark.store.folder import StoreFolder
from lnre_spark.store.inputs import open_input
from lnre_spark.store.manifest import Manifest
from lnre_spark.store.stored import StoredCorpus, is_store
from lnre_spark.store.transaction import transact
from lnre_spark.store.update import Work, empty_corpus, update


class Reading(NamedTuple):
    """What a `Corpus` is made from. Making one would open every file."""

    spark: SparkSession
    corpus: Source | Location
    options: Options
    scratch: Location | Scratch | None

    @classmethod
    def of(
        cls,
        corpus: Corpus | Location,
        spark: SparkSession | None,
        scratch: Location | Scratch | None,
        options: Options,
    ) -> Reading:
        if not corpus.has_text if isinstance(corpus, Corpus) else is_store(corpus):
            raise InputError(
                "the corpus is itself a store; give the text, and the store as --store"
            )
        if isinstance(corpus, Corpus):
            return cls(corpus.spark, corpus.origin, options, scratch or corpus.scratch)
        spark = spark or SparkSession.getActiveSession()
        if spark is None:
            raise InputError("no Spark session is active; pass one as spark=")
        return cls(spark, corpus, options, scratch)


def commit(
    reading: Reading, folder: StoreFolder, listed: pa.Array | None, at: Size | Sequence[Size]
) -> tuple[StoredCorpus, Work, Sizes, Profile]:
    """The profile comes before the commit, which records its forecast."""
    spark = reading.spark

    def prepare(base: Manifest, run: str) -> tuple[Manifest, tuple[Scratch, Work, Sizes, Profile]]:
        progress.info("Counting what is new")
        given = open_input(spark, reading.corpus, reading.options)
        manifest, work = update(spark, given, folder, base, run)
        stored = StoredCorpus(spark, folder, manifest, reading.scratch)
        sizes = sizes_of_change(stored.totals, listed)
        if not sizes.tokens:
            raise empty_corpus(given)
        result = profile(stored, at=at)
        if work:
            grid = [sizes.tokens * multiple for multiple in history.FORECAST_MULTIPLES]
            ahead = None if result.forecast is None else forecast(result.spectra, grid)
            manifest = history.recorded(folder, manifest, sizes, result.spectra.documents, ahead)
        return manifest, (stored.scratch, work, sizes, result)

    folder.claim()
    manifest, (scratch, work, sizes, result) = transact(folder, reading.options, prepare)
    return StoredCorpus(spark, folder, manifest, scratch), work, sizes, result
