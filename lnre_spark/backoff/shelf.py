"""Large tables that stay in their partition wait in files, where tasks share a disk.

Spark then parks and shuffles only the files' names, which takes a fraction of the time.
"""

import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lnre_spark.engine.blocks import Batches, as_batches, blocks_in
from lnre_spark.engine.partitions import Message
from lnre_spark.text.tables.blocks import Block, from_block, to_block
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
        if self.folder is None:
            yield from batches
            return
        for batch in batches:
            found = blocks_in([batch])
            messages = (Message(name, at, self._block(name, block)) for name, at, block in found)
            yield from as_batches(messages, batch.schema.names[1:])

    def _block(self, name: str, block: Block) -> Block:
        if self.folder and name.startswith(_STAYING):
            return (self.folder / from_block(block)["file"].tobytes().hex()).read_bytes()
        return block
