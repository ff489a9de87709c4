"""Where results that are used twice wait."""

import atexit
import contextlib
import uuid
from collections.abc import Mapping

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from lnre_spark.files.paths import Location, escape_glob, filesystem, for_spark, join

_SNAPPY = {"compression": "snappy"}


class Scratch:
    """Parks frames under `location`; without one, caches them where the platform allows it."""

    def __init__(self, location: Location | None = None) -> None:
        self._folder = None if location is None else join(location, f"lnre-{uuid.uuid4().hex}")
        self._cached: list[DataFrame] = []
        if self._folder:
            filesystem(self._folder)  # refuse now what could not be cleaned up later
            atexit.register(self.clear)

    def park(self, frame: DataFrame, options: Mapping[str, str] = _SNAPPY) -> DataFrame:
        """The same rows, computed once if possible. They may be recomputed, so be deterministic."""
        name = uuid.uuid4().hex
        if self._folder:
            path = for_spark(join(self._folder, name))
            frame.write.options(**options).parquet(path)
            return frame.sparkSession.read.schema(frame.schema).parquet(escape_glob(path))
        # A plan of its own, or a later reading of changed files would be served from this cache.
        frame = frame.where(F.lit(name).isNotNull())
        with contextlib.suppress(Exception):  # serverless refuses to cache
            self._cached.append(frame.persist())
        return frame

    def clear(self) -> None:
        """Remove all that was parked."""
        while self._cached:
            self._cached.pop().unpersist()
        if self._folder:
            system, path = filesystem(self._folder)
            with contextlib.suppress(FileNotFoundError):
                system.rm(path, recursive=True)
