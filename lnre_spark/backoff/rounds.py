"""Runs a model's steps on the engine."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from pyspark.sql import DataFrame, SparkSession

from lnre_spark.backoff.layout import Layout
from lnre_spark.backoff.shelf import Shelf
from lnre_spark.engine.blocks import Batches, map_to_blocks, tables_in
from lnre_spark.engine.exchange import Step, by_partition, shuffled
from lnre_spark.engine.partitions import Message
from lnre_spark.text.tables.grams import Grams


@dataclass(frozen=True)
class Rounds:
    """Each method gives the blocks that a step makes, of the tables in `names`.

    Unlike the exchange's own, these keep tables on the `shelf`, and deliver `outgoing` rows.
    """

    spark: SparkSession
    layout: Layout
    shelf: Shelf

    def for_each_partition(
        self,
        frames: Sequence[DataFrame],
        step: Step,
        names: Sequence[str],
        summed: Collection[str] = (),
    ) -> DataFrame:
        def work(batches: Batches) -> Iterator[Message]:
            for partition, tables in by_partition(batches, summed):
                yield from step(partition, tables)

        return self._map(shuffled(frames, self.layout), work, names)

    def for_each_block(
        self,
        frame: DataFrame,
        step: Callable[[int, Grams], Iterable[Message]],
        names: Sequence[str],
    ) -> DataFrame:
        """Wherever the blocks are, so without a shuffle."""

        def work(batches: Batches) -> Iterator[Message]:
            for _, partition, table in tables_in(batches):
                yield from step(partition, table)

        return self._map(frame, work, names)

    def once(self, step: Callable[[], Iterable[Message]], names: Sequence[str]) -> DataFrame:
        def work(batches: Batches) -> Iterator[Message]:
            for _ in batches:
                yield from step()

        return self._map(self.spark.range(1, numPartitions=1), work, names)

    def _map(
        self, frame: DataFrame, work: Callable[[Batches], Iterable[Message]], names: Sequence[str]
    ) -> DataFrame:
        layout, shelf = self.layout, self.shelf
        return map_to_blocks(
            frame, lambda batches: shelf.put(layout.delivered(work(shelf.fetched(batches)))), names
        )
