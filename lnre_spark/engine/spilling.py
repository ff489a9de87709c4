"""Order a task's blocks by partition, in bounded memory. Sail drops a sort that feeds Python."""

import itertools
import tempfile
from collections import defaultdict
from collections.abc import Iterator

import pyarrow as pa

HELD_BYTES = 64 << 20  # a task writes the rest to a file


def in_order_of_partition(
    batches: Iterator[pa.RecordBatch], folder: str | None
) -> Iterator[pa.RecordBatch]:
    held: dict[int, list[pa.RecordBatch]] = defaultdict(list)
    spilled: dict[int, list[tuple[int, int]]] = defaultdict(list)  # starts and sizes in the file
    room = HELD_BYTES
    with tempfile.TemporaryFile(dir=folder) as file:  # it has no name, so not even a kill leaves it
        for batch in batches:
            schema = batch.schema
            room -= batch.nbytes
            for partition, rows in _runs(batch):
                if room >= 0:
                    held[partition].append(rows)
                else:
                    spilled[partition].append((file.tell(), file.write(rows.serialize())))
        for partition in sorted(held.keys() | spilled.keys()):
            yield from held.pop(partition, ())
            for start, size in spilled.pop(partition, ()):
                file.seek(start)
                yield pa.ipc.read_record_batch(pa.py_buffer(file.read(size)), schema)


def _runs(batch: pa.RecordBatch) -> Iterator[tuple[int, pa.RecordBatch]]:
    start = 0
    for partition, run in itertools.groupby(batch["partition"].to_pylist()):
        length = len(list(run))
        yield partition, batch.slice(start, length)
        start += length
