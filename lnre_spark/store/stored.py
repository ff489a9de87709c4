"""A store, opened as a corpus that has counts but no text."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import types as T

from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.counts import Counts
from lnre_spark.corpus.partial import Counter
from lnre_spark.corpus.request import Request
from lnre_spark.engine.frames import column
from lnre_spark.engine.partitions import Partitions
from lnre_spark.engine.scratch import Scratch
from lnre_spark.errors import InputError
from lnre_spark.files.paths import Location
from lnre_spark.formats.sources import Source
from lnre_spark.stats.frequency.spectra import Spectra
from lnre_spark.store import totals
from lnre_spark.store.dealing import dealt_rows
from lnre_spark.store.folder import StoreFolder
from lnre_spark.store.manifest import Manifest
from lnre_spark.store.parts import live_cells
from lnre_spark.store.units import read_units

_TOKENIZER_OPTIONS = ("tokenizer", "keep_case", "keep_numbers")


def open_store(
    spark: SparkSession,
    location: Location,
    *,
    scratch: Location | Scratch | None = None,
    **options: Any,
) -> StoredCorpus:
    """The last committed state of a store, for `profile`, `counts`, `vocab` and `oov`.

    Any of a `Corpus`'s `options` that are given must be those that the store was counted with.
    """
    folder = StoreFolder(location)
    manifest = folder.latest()
    if manifest is None:
        raise InputError(f"there is no store at {location}; build one with lnre refresh")
    manifest.refuse_other(manifest.options.changed(**options), folder.location)
    folder.check(manifest)
    return StoredCorpus(spark, folder, manifest, scratch)


def is_store(location: Location) -> bool:
    try:
        return StoreFolder(location).holds_a_store()
    except (InputError, OSError):  # storage that only Spark can reach
        return False


class StoredCorpus(Corpus):
    """One generation of a store. It stays readable until two more are committed."""

    has_text = False

    def __init__(
        self,
        spark: SparkSession,
        folder: StoreFolder,
        manifest: Manifest,
        scratch: Location | Scratch | None = None,
    ) -> None:
        assert manifest.totals is not None
        self.folder, self.manifest = folder, manifest
        self.totals = folder.read(spark, totals.SCHEMA, manifest.totals)
        rules = {name: manifest.settings[name] for name in _TOKENIZER_OPTIONS}
        # The other options name columns of the text, which the totals do not have.
        super().__init__(
            Source(self.totals, folder.location), scratch=scratch, text="word", **rules
        )
        self.options = manifest.options

    @property
    def has_dates(self) -> bool:
        return self.manifest.has_dates

    @property
    def has_sources(self) -> bool:
        return self.manifest.has_sources

    def changed(self, origin: Source | None = None, **options: Any) -> Corpus:
        if origin is not None:
            return super().changed(origin, **options)
        self.manifest.refuse_other(self.options.changed(**options), self.name)
        return self

    def documents(self, *others: str) -> NoReturn:
        raise InputError(
            f"{self.name} is a store of word counts, and this needs the text; "
            f"give the corpus itself, {self.manifest.corpus}"
        )

    def partial_counts(
        self,
        slices: Mapping[str, Column] | None = None,
        *,
        where: Column | None = None,
        others: Sequence[str] = (),
    ) -> DataFrame:
        if lacking := [name for name in others if name.lower() not in ("date", "source")]:
            raise InputError(
                f"the store {self.name} keeps counts by date and source, not by {lacking[0]!r}; "
                f"give the corpus itself, {self.manifest.corpus}"
            )
        if not slices and where is None:
            return totals.whole_counts(self.totals)
        cells = live_cells(self.spark, self.folder, read_units(self.folder, self.manifest))
        if where is not None:
            cells = cells.where(where)
        named = (value.alias(name) for name, value in (slices or {}).items())
        return cells.select("word", "tally", "tf", "df", "witness", *named)

    def slice_rows(self, by: Mapping[str, Column], others: Sequence[str] = ()) -> DataFrame:
        return self.partial_counts(by, others=others).select(*map(column, by))

    def counted(self, request: Request) -> Counts:
        if request.rules.order != 1 or request.rules.vocabulary is not None:
            self.documents()
        rows = self.totals
        if not request.with_samples:
            rows = self.partial_counts(request.by, where=request.where, others=request.others)
        stored_rows = sum(self.manifest.parts.values()) if request.by else 0
        partitions = Partitions.holding(
            stored_rows or self.manifest.sizes.get(self.manifest.totals or "", 0) // 4
        )
        counter = Counter.of(dataclasses.replace(request, with_fingerprints=False), partitions)
        sliced = T.StructType([rows.schema[name] for name in request.by])
        slices = request.relabel.slices if request.relabel else sliced
        return Counts(dealt_rows(rows, counter), partitions, slices=slices)

    def with_passages(self, spectra: Spectra, *_: Any, **__: Any) -> Spectra:
        return spectra

    def __repr__(self) -> str:
        return (
            f"<Store {self.name}: generation {self.manifest.generation} of {self.manifest.corpus}>"
        )
