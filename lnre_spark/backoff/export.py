"""ARPA models and SRILM counts: tasks write the lines, and the driver streams them to one file."""

import contextlib
import uuid
from collections.abc import Iterator, Sequence
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame

from lnre_spark.backoff.estimation import Estimator
from lnre_spark.backoff.layout import Layout
from lnre_spark.backoff.tables import Side
from lnre_spark.engine.blocks import PLAIN_PAGES, Tables
from lnre_spark.engine.partitions import Message
from lnre_spark.files.paths import (
    Location,
    absolute,
    escape_glob,
    filesystem,
    for_spark,
    join,
    open_file,
)
from lnre_spark.text.ngrams.grams import Grams

_LINES_PER_BLOCK = 1 << 14
_LOG_ZERO = -99.0


def arpa_entries(
    partition: int, tables: Tables, *, estimator: Estimator, layout: Layout
) -> Iterator[Message]:
    """The `lines` of the top order, and the `entries` and `backoffs` of the others.

    An n-gram's backoff weight arises where it is a context, so it is sent to the n-gram's home.
    """
    side, (cutoffs,) = estimator.side, estimator.settings
    for table, (probability,), contexts, backoffs in estimator.estimates(tables):
        k = table.order
        is_kept = side.in_model(table) if k == 1 else side.tf(table) > cutoffs[k - 2]
        entries = table.with_values(before=np.minimum(_millionths(probability), 0)).where(is_kept)
        if k == estimator.order:
            yield from _lines(partition, entries)
        else:
            yield Message(f"entries{k}", partition, entries)
        if contexts is not None:
            weights = contexts.with_values(after=_millionths(backoffs[0]))
            yield from layout.send_home(f"backoffs{k - 1}", weights.where(weights["after"] != 0))


def arpa_lines(partition: int, tables: Tables) -> Iterator[Message]:
    """From `entries` and `backoffs`: `lines`."""
    for name, entries in tables.items():
        if name.startswith("entries"):
            after = np.zeros(len(entries), np.int32)
            if (weights := tables.get(f"backoffs{entries.order}")) is not None:
                after = np.append(weights["after"], np.int32(0)).take(weights.find(entries))
            yield from _lines(partition, entries.with_values(**entries.values, after=after))


def count_lines(partition: int, table: Grams, side: Side) -> Iterator[Message]:
    """The `lines` of a table of n-grams."""
    tf = side.tf(table)
    return _lines(partition, table.with_values(after=tf).where(tf > 0))


class Parts:
    """Frames of blocks, kept beside the file that their `lines` are for."""

    def __init__(self, path: Location) -> None:
        self._path = path
        self._folder = f"{absolute(path)}.{uuid.uuid4().hex[:8]}.parts"
        self._system, self._inside = filesystem(self._folder)
        self._holding: dict[str, str] = {}  # each table's subfolder

    def add(self, frame: DataFrame) -> DataFrame:
        """Write the frame, and give it as it reads back."""
        name = frame.columns[1]
        location = for_spark(join(self._folder, name))
        frame.write.options(**PLAIN_PAGES).parquet(location)
        self._holding |= dict.fromkeys(frame.columns, name)
        return frame.sparkSession.read.schema(frame.schema).parquet(escape_glob(location))

    def write_file(self, headings: Sequence[str], end: str) -> None:
        """Each heading, followed by the lines of its order."""
        with open_file(self._path, "wb", compression="infer") as file:
            for order, heading in enumerate(headings, start=1):
                file.write(heading.encode())
                file.writelines(self._lines(f"lines{order}"))
            file.write(end.encode())

    def close(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            self._system.rm(self._inside, recursive=True)

    def _lines(self, table: str) -> Iterator[pa.Buffer]:
        for part in sorted(self._system.ls(f"{self._inside}/{self._holding[table]}", detail=False)):
            if part.endswith(".parquet"):
                with self._system.open(part) as source:
                    yield from _blocks(source, table)


def _blocks(source: IO[bytes], column: str) -> Iterator[pa.Buffer]:
    file = pq.ParquetFile(source, buffer_size=1 << 20, pre_buffer=False)
    for batch in file.iter_batches(4, columns=[column], use_threads=False):
        yield from (block.as_buffer() for block in batch.column(0) if block.is_valid)


def _millionths(values: np.ndarray) -> np.ndarray:
    """Of the logarithm."""
    logs = np.log10(values, out=np.full(len(values), _LOG_ZERO), where=values > 0)
    return np.rint(1e6 * logs).astype(np.int32)


def _lines(partition: int, table: Grams) -> Iterator[Message]:
    """The n-grams between their numbers `before` and `after`, where they have those."""
    from lnre_spark.text.ngrams.lines import NO_NUMBER, write_lines
    from lnre_spark.text.strings import spelling

    spelt = spelling(table.words)
    absent = np.full(_LINES_PER_BLOCK, NO_NUMBER)
    for rows in table.slices(_LINES_PER_BLOCK):
        before, after = (rows.values.get(n, absent).astype(np.int64) for n in ("before", "after"))
        text = write_lines(*spelt, rows.ids, before, after, "before" in rows.values)
        yield Message(f"lines{table.order}", partition, pa.py_buffer(text))
