"""The bytes that the tasks of this process have read. On Sail that is all of them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow as pa

_read = 0


def metered(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    global _read
    for batch in batches:
        size = batch.nbytes
        _read += size
        yield batch


def bytes_read() -> int:
    return _read
