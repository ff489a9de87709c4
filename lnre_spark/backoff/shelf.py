"""Large tables that stay in their partition wait in files, where tasks share a disk.

Spark then parks and shuffles only the files' names, which takes a fraction of the time.
"""

import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pyspark.sql import DataFrame, SparkSession

from lnre_spark.engine.blocks import Batches, as_batches, blocks_in, map_to_blocks
from lnre_spark.engine.exchange import Step, by_partition, shuffled
from lnre_spark.engine.partitions import Message, Partitions
from lnre_spark.text.tables.blocks import Block, from_block, to_block
from lnre_spark.text.tables.grams import Grams

_STAYING = ("local", "shared", "unfinished", "borrowed", "entries")


@dataclass(frozen=True)
class Shelf:
    """Without a `folder`, tables pass unchanged."""

    folder: Path | None

    def for_each_partition(
        self,
        frames: Sequence[DataFrame],
        partitions: Partitions,
        step: Step,
        names: Sequence[str],
        summed: Collection[str] = (),
    ) -> DataFrame:
        """As the exchange's, for a step that gets or makes tables that stay."""

        def work(batches: Batches) -> Iterator[Message]:
            for partition, tables in by_partition(self.fetched(batches), summed):
                yield from self._put(step(partition, tables))

        return map_to_blocks(shuffled(frames, partitions), work, names)

    def _put(self, messages: Iterable[Message]) -> Iterator[Message]:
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


def in_one_task(
    spark: SparkSession, work: Callable[[], Iterable[Message]], names: Sequence[str]
) -> DataFrame:
    """The blocks of messages that take no input."""
    once = spark.range(1, numPartitions=1)
    return map_to_blocks(once, lambda batches: (m for _ in batches for m in work()), names)
