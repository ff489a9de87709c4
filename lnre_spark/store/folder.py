"""A store's folder: immutable files, and commits that need neither a lock nor a rename.

A run writes files under a name of its own, which starts with the next generation's number, and then
a manifest of that name. The whole manifest with the greatest name is the store's state. Runs that
overlap each describe the whole corpus, so it does not matter which of them wins.
"""

import dataclasses
import json
import posixpath
import re
import time
import uuid
from collections.abc import Collection, Iterator, Mapping

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from lnre_spark.engine.blocks import PLAIN_PAGES
from lnre_spark.engine.locations import path_to_read, path_to_write
from lnre_spark.errors import InputError
from lnre_spark.files.folder import Folder
from lnre_spark.files.output import SPARKS_FILE
from lnre_spark.files.paths import Location, join
from lnre_spark.files.secrets import without_secrets
from lnre_spark.store.manifest import UNBUILT, Manifest, generation_of

_MANIFESTS, _DATA, _TABLE = "manifests", "data", "table"
_OWNER = "store"  # in the marker, where an output folder has a job
_FEW_FILES, _FEW_BYTES = 16, 256 << 20
_RUN = re.compile(r"\d{10}-\d{19}-[0-9a-f]{8}")
_SAILS_FILE = re.compile(r"[A-Za-z0-9]{16}_\d+\.\w*\.parquet")


class StoreFolder(Folder):
    def __init__(self, location: Location) -> None:
        super().__init__(location, "--store")

    def claim(self) -> None:
        """Prove that the folder can be written, or refuse it as someone else's."""
        with self.plain_errors():
            self._refuse_a_file()
            if not self.holds_a_store():
                self._refuse_as_a_new_store()
            self._set_up()
            self.write_bytes(b"", _DATA, ".writable")

    def claim_table(self, columns: list[str]) -> str:
        """The folder for a table with these columns. Spark will empty it, so it must be ours."""
        with self.plain_errors():
            for path in self._files(_TABLE):
                if not self._belongs_to_a_table(path, columns):
                    raise InputError(
                        f"{join(self.location, path)} was not written by lnre, and --out-table "
                        "would delete it; move it out of that folder"
                    )
            self._mark(_TABLE)
        return join(self.location, _TABLE)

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
                    f"the store is damaged: {self.data_location(name)} is missing or "
                    "changed; restore it, or delete the store and refresh again"
                )

    def check_written(self, counted: int, written: int, things: str) -> None:
        if counted != written:
            raise InputError(
                f"{counted:,} {things} were counted, but {written:,} reached {self.location}, so "
                "nothing was committed; give --store a folder that every node shares"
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
        with self.plain_errors():
            self._set_up()  # an overlapping first run may have failed, and taken the marker
            sizes = {name: self._size(name) for name in manifest.data()}
            content = dataclasses.replace(manifest, sizes=sizes).content()
            self._system.pipe_file(self._inside(_MANIFESTS, f"{manifest.name}.json"), content)
        return self.latest_name() == manifest.name

    def discard(self, run: str) -> None:
        """Remove what a run wrote, if it has not tried to commit."""
        for name in self._ours(_DATA):
            if name.startswith(run):
                self.remove(_DATA, name)
        if not self.holds_a_store() and not self._ours(_DATA):
            self._release()

    def clean_up(self, state: Manifest) -> None:
        """Remove what no later state can need, given that `state` is committed.

        A later state has a greater name, so its base is of the generation before `state` or newer,
        and it needs only that base's files and its own. No clock is trusted.
        """
        manifests = self._ours(_MANIFESTS)
        recent = [name for name in manifests if generation_of(name) >= state.generation - 1]
        try:
            for name in recent:
                self._take_out_secrets(name)
            kept = {name for each in map(self._manifest, recent) if each for name in each.data()}
        except FileNotFoundError:  # a later run is cleaning up
            return
        for name in set(manifests).difference(recent):
            self.remove(_MANIFESTS, name)
        for name in self._ours(_DATA):
            if name < state.name and name not in kept:
                self.remove(_DATA, name)

    def write(self, frame: DataFrame, name: str, options: Mapping[str, str]) -> None:
        path = path_to_write(frame.sparkSession, self.data_location(name))
        frame.write.options(**options).parquet(path)

    def write_blocks(self, frame: DataFrame, name: str) -> None:
        """For rows of large binary values that are packed already."""
        self.write(frame, name, PLAIN_PAGES)

    def read(self, spark: SparkSession, schema: StructType | str, *names: str) -> DataFrame:
        paths = [path_to_read(spark, self.data_location(name)) for name in names]
        return spark.read.schema(schema).parquet(*paths)

    def write_table(self, table: pa.Table, name: str) -> None:
        with self.plain_errors():
            self._make(_DATA)
            with self._system.open(self._inside(_DATA, name), "wb") as file:
                pq.write_table(table, file, compression="zstd")

    def read_table(self, name: str) -> pa.Table:
        content = self._system.cat_file(self._inside(_DATA, name))
        return pq.ParquetFile(pa.BufferReader(content)).read()

    def is_small(self, name: str) -> bool:
        """Whether the driver reads this table sooner than a job starts and ends."""
        files = self.data_files(name)
        return len(files) <= _FEW_FILES and sum(files.values()) <= _FEW_BYTES

    def read_fields(self, name: str, fields: Collection[str]) -> Iterator[pa.RecordBatch]:
        """Of a table that `is_small`: the columns, or fields within them, that have these names."""
        for path in self.data_files(name):
            with self._system.open(self._inside(path)) as opened:
                file = pq.ParquetFile(opened)
                leaves = [leaf.path for leaf in file.schema if leaf.name in fields]
                yield from file.read(leaves, use_threads=False).to_batches()

    def data_location(self, name: str) -> str:
        return join(self.location, _DATA, name)

    def data_files(self, name: str) -> dict[str, int]:
        """The bytes of each Parquet file of a table, by its path from this folder."""
        files = self._system.find(self._inside(_DATA, name), detail=True)
        sizes = {path.removeprefix(self._inside("")): info["size"] for path, info in files.items()}
        return {
            path: size
            for path, size in sizes.items()
            if path.endswith(".parquet") and "/_" not in path
        }

    def data_rows(self, name: str) -> int:
        return self.parquet_rows(f"{_DATA}/{name}")

    def _manifest(self, name: str) -> Manifest | None:
        return Manifest.parse(self._system.cat_file(self._inside(_MANIFESTS, name)), self.location)

    def _size(self, name: str) -> int:
        return sum(self.data_files(name).values())

    def _refuse_as_a_new_store(self) -> None:
        for folder in (_MANIFESTS, _DATA):
            for name in self._names(folder):
                if not name.startswith(".") and not _RUN.match(name):
                    raise self._not_ours(f"{folder}/{name}")
        if not self._ours(_DATA):
            self._refuse_the_users_files()

    def _set_up(self) -> None:
        for name in (_MANIFESTS, _DATA):
            self._make(name)
        self._mark(_MANIFESTS, _DATA)

    def _mark(self, *names: str) -> None:
        """The marker hides a store that lies inside its corpus. It may be --out's as well."""
        owners = self._owners()
        if not owners.keys() >= set(names):
            self._write_marker(owners | dict.fromkeys(names, _OWNER))

    def _release(self) -> None:
        """Leave nothing of a store that never came to be."""
        self.remove(_DATA, ".writable")
        for name in (_MANIFESTS, _DATA):
            self._remove_if_empty(name)
        self._write_marker({name: by for name, by in self._owners().items() if by != _OWNER})

    def _take_out_secrets(self, name: str) -> None:
        """The first release wrote them into manifests."""
        content = self._system.cat_file(self._inside(_MANIFESTS, name))
        text = content.decode(errors="replace")
        if without_secrets(text) != text and (manifest := Manifest.parse(content, self.location)):
            fields = json.loads(content)
            masked = {each: getattr(manifest, each) for each in ("corpus", "columns", "settings")}
            if fields | masked != fields:
                content = json.dumps(fields | masked, indent=1).encode()
                self._write_whole(content, f"{_MANIFESTS}/{name}")

    def _belongs_to_a_table(self, path: str, columns: list[str]) -> bool:
        folder, name = posixpath.split(path)
        if folder.startswith(f"{_TABLE}/_temporary"):  # of a run that was killed
            return True
        if folder != _TABLE or not (SPARKS_FILE.fullmatch(name) or _SAILS_FILE.fullmatch(name)):
            return False
        if not name.endswith(".parquet"):
            return name.startswith((".", "_"))
        with self._system.open(self._inside(path)) as file:
            return pq.read_schema(file).names == columns

    def _ours(self, folder: str) -> list[str]:
        return list(filter(_RUN.match, self._names(folder)))
