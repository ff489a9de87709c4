"""Small tables for the driver. They are merged on their way, so their size ignores the corpus's."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from lnre_spark.engine.batches import small_batches
from lnre_spark.engine.blocks import Tables, blocks_in, map_to_blocks, only
from lnre_spark.engine.frames import to_driver
from lnre_spark.engine.partitions import Message, Partitions
from lnre_spark.text.tables.blocks import Block, from_blocks, to_block
from lnre_spark.text.tables.grams import Grams

# Makes one summary of the rows of several. Merging merged rows must give the same.
Merge = Callable[[Grams], Grams]

_MOST_SENDERS, _MERGERS = 64, 16


def collect_summaries(frame: DataFrame, merges: Mapping[str, Merge], made_by: Partitions) -> Tables:
    """The tables that `merges` names, of which each partition made some rows."""

    def merged(frame: DataFrame) -> DataFrame:
        return map_to_blocks(frame, lambda rows: _merged(blocks_in(rows), merges), list(merges))

    frame = only(frame, *merges)
    if made_by.span > 1:
        frame = merged(frame)
    if made_by.span > 1 or made_by.count > _MOST_SENDERS:
        frame = merged(frame.repartition(_MERGERS))
    with small_batches(frame.sparkSession):
        return merge_summaries(to_driver(frame).to_batches(), merges)


def merge_summaries(batches: Iterable[pa.RecordBatch], merges: Mapping[str, Merge]) -> Tables:
    """The last step, on the driver."""
    held = defaultdict(list)
    for name, _, block in blocks_in(batches):
        held[name].append(block)
    return {name: merges[name](table) for name, table in from_blocks(held).items()}


def unchanged(table: Grams) -> Grams:
    """The `Merge` of a table that is small however many partitions there are."""
    return table


def added_up(*keys: str) -> Merge:
    """Rows are alike if they have the same words and the same values of `keys`."""

    def merge(table: Grams) -> Grams:
        words = {f"word {place}": ids for place, ids in enumerate(table.ids.T)}
        others = [name for name in table.values if name not in keys]
        grouped = pa.table(words | table.values).group_by([*words, *keys], use_threads=False)
        sums = grouped.aggregate(
            [(name, "sum", pc.ScalarAggregateOptions(min_count=0)) for name in others]
        )
        ids = np.empty((len(sums), table.order), np.int32)
        for place, name in enumerate(words):
            ids[:, place] = sums[name].to_numpy()
        values = {name: sums[name if name in keys else f"{name}_sum"] for name in table.values}
        return Grams(
            table.words, ids, {name: each.to_numpy().copy() for name, each in values.items()}
        )

    return merge


def highest(value: str, count: int) -> Merge:
    """The `count` rows with the highest `value`, in order. Ties go by code point."""

    def merge(table: Grams) -> Grams:
        if len(table) > count:
            table = table.where(table[value] >= np.partition(table[value], -count)[-count])
        keys = pa.table({"value": table[value], "name": table.names(escaped=False)})
        order = [("value", "descending"), ("name", "ascending")]
        if not len(table):
            return table
        return table.take(pc.select_k_unstable(keys, count, order).to_numpy().astype(np.int64))

    return merge


def _merged(
    blocks: Iterable[tuple[str, int, Block]], merges: Mapping[str, Merge]
) -> Iterator[Message]:
    held: dict[str, list[Block]] = defaultdict(list)

    def merge(name: str) -> Block:
        return to_block(merges[name](from_blocks({name: held[name]})[name]))

    for name, _, block in blocks:
        held[name].append(block)
        if len(held[name]) > _MOST_SENDERS:
            held[name] = [merge(name)]
    return (Message(name, 0, merge(name)) for name in held)
