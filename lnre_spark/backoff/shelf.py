"""Large tables that stay in their partition wait in files, where tasks share a disk.

Spark then parks and shuffles only the files' names, which takes a fraction of the time.
"""

import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from lnre_spark.engine.blocks import Batches, as_batches, blocks_in
from lnre_spark.engine.partitions import Message
from lnre_spark.text.tables.blocks import from_block, to_block
from lnre_spark.text.tables.grams import Grams

_STAYING = ("local", "shared", "unfinished", "borrowed", "entries")


@dataclass(frozen=True)
class Shelf:
    """Without a `folder`, tables pass unchanged."""

    folder: Path | None

    def put(self, messages: Iterable[Message]) -> Iterator[Message]:
        for message in messages:
            if self.folder and message.name.startswith(_STAYING):
                assert isinstance(message.rows, Grams)
                name = uuid.uuid4().bytes
                (self.folder / name.hex()).write_bytes(to_block(message.rows))
                yield message._replace(rows=Grams.of_numbers(file=np.frombuffer(name, np.uint8)))
            else:
                yield message

    def fetched(self, batches: Batches) -> Batches:
        """The same rows, with the tables in place of their files' names."""
        for batch in batches:
            names = batch.schema.names[1:]
            if self.folder and any(name.startswith(_STAYING) for name in names):
                yield from as_batches(_read(batch, self.folder), names)
            else:
                yield batch


def _read(batch: pa.RecordBatch, folder: Path) -> Iterator[Message]:
    for name, partition, block in blocks_in([batch]):
        if name.startswith(_STAYING):
            block = (folder / from_block(block)["file"].tobytes().hex()).read_bytes()
        yield Message(name, partition, block)
