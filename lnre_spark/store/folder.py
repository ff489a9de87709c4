"""A store's folder: immutable files, and commits that need neither a lock nor a rename.

A run writes files under a name of its own, which starts with the next generation's number, and then
a manifest of that name. The whole manifest with the greatest name is the store's state. Runs that
overlap each describe the whole corpus, so it does not matter which of them wins.
"""

import dataclasses
import re
import time
import uuid

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession

from lnre_spark.errors import InputError
from lnre_spark.files.folder import Folder
from lnre_spark.files.output import MARKER
from lnre_spark.files.paths import Location, escape_glob, for_spark, join
from lnre_spark.store.manifest import UNBUILT, Manifest, generation_of

_MANIFESTS, _DATA = "manifests", "data"
_RUN = re.compile(r"\d{10}-\d{19}-[0-9a-f]{8}")
# With Parquet's default of 1 MB, words would be spelt out again in every row.
_DICTIONARY_BYTES = 16 << 20


class StoreFolder(Folder):
    def __init__(self, location: Location) -> None:
        super().__init__(location, "--store")

    def claim(self) -> None:
        """Prove that the folder can be written, or refuse it as someone else's."""
        with self._plain_errors():
            self._refuse_a_file()
            names = self._names()
            others = [n for n in names if not (n.startswith(".") or self._is_marked(n))]
            if others and MARKER not in names and not self.holds_a_store():
                raise self._not_ours(others[0])
            self._make()
            if MARKER not in names:  # it also hides a store that lies inside its corpus
                self._system.pipe_file(self._inside(MARKER), b"")
            for name in (_MANIFESTS, _DATA):
                self._make(name)
            self._system.pipe_file(self._inside(_DATA, ".writable"), b"")

    def holds_a_store(self) -> bool:
        return bool(self._ours(_MANIFESTS))

    def latest(self) -> Manifest | None:
        names = self._ours(_MANIFESTS)
        try:
            return next(filter(None, map(self._manifest, reversed(names))), None)
        except FileNotFoundError:
            if self._ours(_MANIFESTS) == names:
                raise
            return self.latest()  # it was cleaned up after the listing

    def check(self, manifest: Manifest) -> None:
        """Missing files would be read as missing words."""
        for name, size in manifest.sizes.items():
            if self._size(name) != size:
                raise InputError(
                    f"the store is damaged: {join(self.location, _DATA, name)} is missing or "
                    "changed; restore it, or delete the store and refresh again"
                )

    def new_run(self, base: Manifest) -> str:
        """Of two runs from the same base, the later has the greater name."""
        return f"{base.generation + 1:010}-{time.time_ns():019}-{uuid.uuid4().hex[:8]}"

    def latest_name(self) -> str:
        latest = self.latest()
        return latest.name if latest else UNBUILT

    def commit(self, manifest: Manifest) -> bool:
        """Whether `manifest` is now the state, rather than an overlapping run's."""
        if self.latest_name() > manifest.name:
            self.discard(manifest.name)
            return False
        with self._plain_errors():
            sizes = {name: self._size(name) for name in manifest.data()}
            content = dataclasses.replace(manifest, sizes=sizes).content()
            self._system.pipe_file(self._inside(_MANIFESTS, f"{manifest.name}.json"), content)
        return self.latest_name() == manifest.name

    def discard(self, run: str) -> None:
        """Remove what a run wrote, if it has not tried to commit."""
        for name in self._ours(_DATA):
            if name.startswith(run):
                self._remove(_DATA, name)

    def clean_up(self, state: Manifest) -> None:
        """Remove what no later state can need, given that `state` is committed.

        A later state has a greater name, so its base is of the generation before `state` or newer,
        and it needs only that base's files and its own. No clock is trusted.
        """
        manifests = self._ours(_MANIFESTS)
        recent = [name for name in manifests if generation_of(name) >= state.generation - 1]
        try:
            kept = {name for each in map(self._manifest, recent) if each for name in each.data()}
        except FileNotFoundError:  # a later run is cleaning up
            return
        for name in set(manifests).difference(recent):
            self._remove(_MANIFESTS, name)
        for name in self._ours(_DATA):
            if name < state.name and name not in kept:
                self._remove(_DATA, name)

    def write(self, frame: DataFrame, name: str) -> None:
        writer = frame.write.option("parquet.dictionary.page.size", _DICTIONARY_BYTES)
        writer.parquet(for_spark(join(self.location, _DATA, name)), compression="zstd")

    def read(self, spark: SparkSession, schema: str, *names: str) -> DataFrame:
        paths = [escape_glob(for_spark(join(self.location, _DATA, name))) for name in names]
        return spark.read.schema(schema).parquet(*paths)

    def write_table(self, table: pa.Table, name: str) -> None:
        with self._plain_errors(), self._system.open(self._inside(_DATA, name), "wb") as file:
            pq.write_table(table, file, compression="zstd")

    def read_table(self, name: str) -> pa.Table:
        content = self._system.cat_file(self._inside(_DATA, name))
        return pq.ParquetFile(pa.BufferReader(content)).read()

    def _manifest(self, name: str) -> Manifest | None:
        return Manifest.parse(self._system.cat_file(self._inside(_MANIFESTS, name)), self.location)

    def _size(self, name: str) -> int:
        files = self._system.find(self._inside(_DATA, name), detail=True)
        return sum(
            info["size"]
            for path, info in files.items()
            if path.endswith(".parquet") and "/_" not in path.removeprefix(self._path)
        )

    def _is_marked(self, name: str) -> bool:
        return self._system.exists(self._inside(name, MARKER))

    def _ours(self, folder: str) -> list[str]:
        return list(filter(_RUN.match, self._names(folder)))
