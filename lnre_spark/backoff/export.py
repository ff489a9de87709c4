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

from lnre_spark.corpus.ngram_blocks import Parcel, RawParcel, Tables, dealt
from lnre_spark.files.paths import Location, absolute, filesystem, for_spark, open_file
from lnre_spark.text.ngrams.grams import Grams, spelling
from lnre_spark.text.ngrams.markers import START_ID

_LINES_PER_BLOCK = 1 << 14
_LOG_ZERO = -99.0
_SMALL_PLAIN_PAGES = {
    "parquet.enable.dictionary": "false",
    "parquet.page.size.row.check.min": "1",
    "parquet.page.size.row.check.max": "1",
    "parquet.page.write-checksum.enabled": "false",
    "parquet.block.size": str(16 << 20),
}


def beside_backoffs(parcels: Iterable[Parcel], buckets: int) -> Iterator[Parcel]:
    """Send entries that were estimated beside their contexts back to their own buckets."""
    for name, bucket, table in parcels:
        if name.startswith("entries") and table.order > 2:
            yield from dealt(name, table, table.buckets(buckets))
        else:
            yield name, bucket, table


def arpa_lines(bucket: int, tables: Tables) -> Iterator[RawParcel]:
    """From `entries1`, `backoffs1`, ...: `lines1`, ..."""
    for name, entries in tables.items():
        if name.startswith("entries"):
            entries, backoff = _sorted(entries), None
            if (weights := tables.get(f"backoffs{entries.order}")) is not None:
                backoff = _millionths(np.r_[weights["backoff"], 1]).take(weights.find(entries.ids))
            yield from _lines(bucket, entries, np.minimum(_millionths(entries["p"]), 0), backoff)


def count_lines(bucket: int, tables: Tables, *, sentences: int) -> Iterator[RawParcel]:
    """From `grams1`, ...: `lines1`, ..."""
    for table in tables.values():
        tf = table["tf"]
        if table.order == 1:
            tf = np.where(table.ids[:, 0] == START_ID, sentences, tf)
        seen = _sorted(table.with_values(tf=tf).take(tf > 0))
        yield from _lines(bucket, seen, None, seen["tf"].astype(np.int64))


def write_sections(lines: DataFrame, headings: Sequence[str], end: str, path: Location) -> None:
    """Write each heading, followed by the blocks in `lines1`, `lines2`, ..."""
    folder = f"{absolute(path)}.{uuid.uuid4().hex[:8]}.parts"
    system, inside = filesystem(folder)
    try:
        lines.write.options(**_SMALL_PLAIN_PAGES).parquet(for_spark(folder), compression="none")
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
    from lnre_spark.text.ngrams.rows import order_by_bucket

    ranks = np.empty(len(table.words), np.int32)
    ranks[pc.sort_indices(table.words).to_numpy()] = np.arange(len(ranks))
    rows = np.arange(len(table))
    for column in table.ids.T[::-1]:
        keys = ranks.take(column.take(rows))
        rows = rows.take(order_by_bucket(keys, np.r_[0, np.cumsum(np.bincount(keys))]))
    return table.take(rows)


def _lines(
    bucket: int, table: Grams, before: np.ndarray | None, after: np.ndarray | None
) -> Iterator[RawParcel]:
    from lnre_spark.text.ngrams.lines import NO_NUMBER, write_lines

    spelt, nothing = spelling(table.words), np.full(len(table), NO_NUMBER)
    columns = table.ids, nothing if before is None else before, nothing if after is None else after
    for start in range(0, len(table), _LINES_PER_BLOCK):
        rows = (column[start : start + _LINES_PER_BLOCK] for column in columns)
        yield f"lines{table.order}", bucket, write_lines(*spelt, *rows, before is not None)
