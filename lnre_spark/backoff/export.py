"""ARPA models and SRILM counts: tasks write the lines, and the driver streams them to one file."""

import contextlib
import uuid
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyspark.sql import DataFrame

from lnre_spark.engine.blocks import PLAIN_PAGES, Tables
from lnre_spark.engine.partitions import Message, Partitions
from lnre_spark.files.paths import Location, absolute, filesystem, for_spark, open_file
from lnre_spark.text.ngrams.grams import Grams, Key
from lnre_spark.text.ngrams.markers import START_ID

_LINES_PER_BLOCK = 1 << 14
_LOG_ZERO = -99.0


def beside_backoffs(estimated: Iterable[Message], buckets: Partitions) -> Iterator[Message]:
    """Send entries that were estimated beside their contexts back to their own buckets."""
    for name, bucket, table, _ in estimated:
        assert isinstance(table, Grams)
        if name.startswith("entries") and table.order > 2:
            yield from buckets.deal(name, table, Key.pair_before(table.order))
        else:
            yield Message(name, bucket, table)


def arpa_lines(bucket: int, tables: Tables) -> Iterator[Message]:
    """From `entries1`, `backoffs1`, ...: `lines1`, ..."""
    for name, entries in tables.items():
        if name.startswith("entries"):
            numbers = {"before": np.minimum(_millionths(entries["p"]), 0)}
            if (weights := tables.get(f"backoffs{entries.order}")) is not None:
                backoffs = _millionths(np.r_[weights["backoff"], 1])
                numbers["after"] = backoffs.take(weights.find(entries))
            yield from _lines(bucket, entries.with_values(**numbers))


def count_lines(bucket: int, tables: Tables, *, sentences: int) -> Iterator[Message]:
    """From `grams1`, ...: `lines1`, ..."""
    for table in tables.values():
        tf = table["tf"]
        if table.order == 1:
            tf = np.where(table.ids[:, 0] == START_ID, sentences, tf)
        yield from _lines(bucket, table.with_values(after=tf.astype(np.int64)).where(tf > 0))


def write_sections(lines: DataFrame, headings: Sequence[str], end: str, path: Location) -> None:
    """Write each heading, followed by the blocks in `lines1`, `lines2`, ..."""
    folder = f"{absolute(path)}.{uuid.uuid4().hex[:8]}.parts"
    system, inside = filesystem(folder)
    try:
        lines.write.options(**PLAIN_PAGES).parquet(for_spark(folder))
        parts = sorted(
            name for name in system.ls(inside, detail=False) if name.endswith(".parquet")
        )
        with open_file(path, "wb", compression="infer") as file:
            for order, heading in enumerate(headings, start=1):
                file.write(heading.encode())
                for part in parts:
                    with system.open(part) as source:
                        file.writelines(_blocks(source, f"lines{order}"))
            file.write(end.encode())
    finally:
        with contextlib.suppress(FileNotFoundError):
            system.rm(inside, recursive=True)


def _blocks(source: IO[bytes], column: str) -> Iterator[pa.Buffer]:
    file = pq.ParquetFile(source, buffer_size=1 << 20, pre_buffer=False)
    for batch in file.iter_batches(4, columns=[column], use_threads=False):
        yield from (block.as_buffer() for block in batch.column(0) if block.is_valid)


def _millionths(values: np.ndarray) -> np.ndarray:
    """Of the logarithm."""
    logs = np.log10(values, out=np.full(len(values), _LOG_ZERO), where=values > 0)
    return np.rint(1e6 * logs).astype(np.int64)


def _sorted(table: Grams) -> Grams:
    """In code point order, so that the file does not depend on the order of the tasks."""
    ranks = np.empty(len(table.words), np.int32)
    ranks[pc.sort_indices(table.words).to_numpy()] = np.arange(len(ranks))
    for column in reversed(range(table.order)):
        table, _ = table.sorted_by(ranks.take(table.ids[:, column]), len(ranks))
    return table


def _lines(bucket: int, table: Grams) -> Iterator[Message]:
    """The n-grams between their numbers `before` and `after`, where they have those."""
    from lnre_spark.text.ngrams.lines import NO_NUMBER, write_lines
    from lnre_spark.text.strings import spelling

    spelt = spelling(table.words)
    for rows in _sorted(table).slices(_LINES_PER_BLOCK):
        numbers = (rows.values.get(n, np.full(len(rows), NO_NUMBER)) for n in ("before", "after"))
        text = write_lines(*spelt, rows.ids, *numbers, "before" in rows.values)
        yield Message(f"lines{table.order}", bucket, text.tobytes())
