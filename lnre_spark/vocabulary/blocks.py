"""Arrays as binary blocks, which Spark shuffles far faster than it would their rows."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

SCHEMA = "key int, shard int, block binary"

Arrays = dict[str, Any]  # numpy arrays, and Arrow arrays of words


def to_row(key: int, arrays: Arrays, shard: int = 0) -> pa.RecordBatch:
    lists = {
        name: pa.LargeListArray.from_arrays([0, len(values)], values)
        for name, values in arrays.items()
    }
    batch, sink = pa.RecordBatch.from_pydict(lists), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    row = [pa.array([key], pa.int32()), pa.array([shard], pa.int32())]
    block = pa.array([sink.getvalue().to_pybytes()], pa.binary())
    return pa.record_batch([*row, block], ["key", "shard", "block"])


def from_rows(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, Arrays]]:
    for batch in batches:
        for key, block in zip(batch.column("key").to_pylist(), batch.column("block"), strict=True):
            lists = pa.ipc.open_stream(block.as_buffer()).read_next_batch()
            arrays = (_plain(column.values) for column in lists.columns)
            yield key, dict(zip(lists.schema.names, arrays, strict=True))


def by_key(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, list[Arrays]]]:
    """The blocks of each key, from rows that are sorted by it."""
    for key, rows in itertools.groupby(from_rows(batches), lambda row: row[0]):
        yield key, [arrays for _, arrays in rows]


def joined(blocks: list[Arrays], name: str) -> Any:
    parts = [block[name] for block in blocks]
    return pa.concat_arrays(parts) if isinstance(parts[0], pa.Array) else np.concatenate(parts)


def best_of(blocks: list[Arrays], by: str, count: int) -> pa.Table:
    """The `count` rows with the highest values of `by`; ties go by their `word`."""
    rows = pa.table({name: joined(blocks, name) for name in blocks[0]})
    return rows.sort_by([(by, "descending"), ("word", "ascending")])[:count]


def narrow(counts: np.ndarray) -> np.ndarray:
    """The same non-negative numbers in the smallest type that holds them."""
    return counts.astype(np.min_scalar_type(counts.max(initial=0)))


def _plain(values: pa.Array) -> Any:
    return values if pa.types.is_large_string(values.type) else values.to_numpy()
