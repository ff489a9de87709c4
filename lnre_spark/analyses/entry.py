"""Make a job's function take its settings as keywords."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable
from typing import Any, Protocol, TypeVar, cast

from pyspark.sql import DataFrame, SparkSession

from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.options import Options
from lnre_spark.engine.failures import plain_errors
from lnre_spark.errors import InputError
from lnre_spark.files.paths import Location
from lnre_spark.settings.declaration import JobSettings
from lnre_spark.settings.functions import Keywords, Result, taking
from lnre_spark.store.stored import is_store, open_store

S = TypeVar("S", bound=JobSettings)


class Job(Protocol[Keywords, Result]):
    def __call__(
        self, corpus: Corpus | DataFrame | Location, *args: Keywords.args, **kwargs: Keywords.kwargs
    ) -> Result: ...


def job(
    settings: Callable[Keywords, S],
) -> Callable[[Callable[[Any, S], Result]], Job[Keywords, Result]]:
    """Turn `run(corpus, settings)` into `run(corpus, **keywords)`, with plain errors.

    `run` gets a Corpus. If its settings include the corpus's `Options`, it opens a location itself.
    """
    declared = cast(type[S], settings)
    opens_corpus = issubclass(declared, Options)

    def decorate(run: Callable[[Any, S], Result]) -> Any:
        @taking(declared, run, "corpus: Corpus | DataFrame | Location")
        @plain_errors()
        def public(corpus: Any, keywords: dict[str, Any]) -> Result:
            if opens_corpus and isinstance(corpus, Corpus):
                keywords = dataclasses.asdict(corpus.options) | keywords
            given = declared(**keywords)
            if isinstance(corpus, str | os.PathLike):
                return run(corpus if opens_corpus else open_corpus(active_session(), corpus), given)
            if isinstance(corpus, Corpus):
                return run(corpus, given)
            reading = {name: keywords[name] for name in Options.options() if name in keywords}
            return run(Corpus(corpus, **reading), given)

        return public

    return decorate


def open_corpus(spark: SparkSession, location: Location, **options: Any) -> Corpus:
    """Text or a store, whichever is there."""
    if is_store(location):
        return open_store(spark, location, **options)
    return Corpus.read(spark, location, **options)


def active_session() -> SparkSession:
    spark = SparkSession.getActiveSession()
    if spark is None:
        raise InputError("no Spark session is active; give lnre.Corpus.read(spark, path) instead")
    return spark
