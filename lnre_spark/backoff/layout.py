"""Where a model's n-grams are, and the survey of the text that decides it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from lnre_spark.engine.blocks import Batches, Tables, map_to_blocks
from lnre_spark.engine.exchange import for_each_partition
from lnre_spark.engine.partitions import WORDS_PER_PARTITION, Message, Partitions
from lnre_spark.engine.summaries import added_up, collect_summaries
from lnre_spark.text.counting.rules import Rules
from lnre_spark.text.tables.blocks import Block, from_blocks, to_block
from lnre_spark.text.tables.grams import Grams, Key

if TYPE_CHECKING:
    from lnre_spark.text.counting.contexts import Frequent

FREQUENT_WORDS = WORDS_PER_PARTITION // 2  # in the n-grams of a context that is frequent
MOST_FREQUENT = 1 << 19  # contexts, as every task holds them all

_SIGHTINGS = 32  # of a frequent context in the survey's sample
_BYTES_PER_TOKEN = 5
_BY_CONTEXT = Key(-1, -1)
_UNDEALT = -1
_GATHERED_ROWS = 3 << 20


def outgoing(name: str, table: Grams) -> Message:
    """Rows for other partitions: each one's `recipient` or, without that value, its home."""
    return Message(name, _UNDEALT, table)


@dataclass(frozen=True)
class Layout(Partitions):
    """Partitions in which each n-gram has a home: see `text.counting.contexts`.

    Most n-grams are *local*: all the others of their context have the same home. Those of a
    `frequent` context, and so all unigrams, are *shared* out among the partitions.
    """

    frequent: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64), compare=False)
    order: int = 1  # the model's

    @classmethod
    def holding(cls, words: int) -> Layout:
        return cls(Partitions.holding(words).count)

    @cached_property
    def frequent_set(self) -> Frequent:
        from lnre_spark.text.counting.contexts import hash_set

        return hash_set(self.frequent, self.order)

    def frequent_words(self, table: Grams) -> np.ndarray:
        """For each row, how many of its context's last words make a frequent context."""
        from lnre_spark.text.counting.contexts import frequent_words

        return frequent_words(table, self.frequent_set)

    def delivered(self, messages: Iterable[Message]) -> Iterator[Message]:
        """A task's messages. The `outgoing` ones are gathered, to make larger blocks."""
        gathered: dict[str, list[Block]] = defaultdict(list)
        rows = 0
        for message in messages:
            if message.partition != _UNDEALT:
                yield message
                continue
            assert isinstance(message.rows, Grams)
            gathered[message.name].append(to_block(message.rows))
            rows += len(message.rows)
            if rows > _GATHERED_ROWS:
                yield from self._emptied(gathered)
                rows = 0
        yield from self._emptied(gathered)

    def _emptied(self, gathered: dict[str, list[Block]]) -> Iterator[Message]:
        while gathered:
            name, blocks = gathered.popitem()
            table = from_blocks({name: blocks})[name]
            if (recipients := table.values.pop("recipient", None)) is None:
                yield from self.send_home(name, table)
            else:
                yield from self.send(name, table, recipients)

    def send_home(self, name: str, table: Grams) -> Iterator[Message]:
        from lnre_spark.text.counting.contexts import deal_by_context

        return self.sent_home(name, deal_by_context(table, self.frequent_set, self.groups))

    def sent_home(self, name: str, groups: Iterator[tuple[int, Grams]]) -> Iterator[Message]:
        """For rows that were dealt by context into `groups`."""
        return self.dealt(name, groups, _BY_CONTEXT)

    def within_group(self, name: str, table: Grams, key: Key) -> Iterator[Message]:
        from lnre_spark.text.counting.contexts import deal_by_context

        if key != _BY_CONTEXT:
            return super().within_group(name, table, key)
        dealt = deal_by_context(table, self.frequent_set, self.count, self.span)
        return (Message(name, partition, rows) for partition, rows in dealt)


def survey(texts: Sequence[DataFrame], rules: Rules, tokens: int) -> Layout:
    """The layout for texts of about that many `tokens`. A small text need not be read for it."""
    words = tokens * rules.order
    if rules.order == 1 or words <= 2 * FREQUENT_WORDS:
        return Layout.holding(words)
    gap = sample_gap(rules.order)
    partitions = Partitions.holding(words // gap)
    sample = partial(sample_contexts, rules=rules, gap=gap, partitions=partitions)
    samples = [map_to_blocks(_drawn(text, gap), sample, ["sample", "size"]) for text in texts]
    seen = for_each_partition(samples, partitions, seen_often, ["frequent", "size"])
    found = collect_summaries(seen, {"frequent": _most_seen, "size": added_up()}, partitions)
    if not found:
        return Layout.holding(words)
    layout = Layout.holding(int(found["size"]["positions"][0]) * rules.order)
    if "frequent" in found:
        layout = replace(layout, frequent=found["frequent"]["context"], order=rules.order)
    return layout


def sample_gap(order: int) -> int:
    """The survey looks at one position in this many."""
    return max(FREQUENT_WORDS // order // _SIGHTINGS, 1)


def sample_contexts(
    batches: Batches, *, rules: Rules, gap: int, partitions: Partitions
) -> Iterator[Message]:
    """From documents that had some `chance` to be drawn: a `sample` of their contexts' hashes.

    Also the `size` of the text that they stand for.
    """
    from lnre_spark.text.counting.encoded import encoded_texts

    waiting: list[np.ndarray] = []

    def noting_chances() -> Batches:
        for batch in batches:
            waiting.append(batch.column("chance").to_numpy().copy())
            yield batch

    for text in encoded_texts(noting_chances(), rules):
        chances, later = np.split(np.concatenate(waiting), [text.rows])
        waiting[:] = [later]
        hashes = text.sampled_contexts(np.minimum(1 / (gap * chances), 1))
        contexts, seen = np.unique(hashes.view(np.int64), return_counts=True)
        table = Grams.of_numbers(context=contexts, seen=seen)
        yield from partitions.send("sample", table, (contexts >> 32) % partitions.count)
        yield Message(
            "size", 0, Grams.of_numbers(positions=(text.lengths / chances).sum(keepdims=True))
        )


def seen_often(partition: int, tables: Tables) -> Iterator[Message]:
    """From `sample`: the `frequent` contexts."""
    if "size" in tables:
        yield Message("size", partition, added_up()(tables["size"]))
    if "sample" in tables:
        sample = added_up("context")(tables["sample"])
        yield Message("frequent", partition, _most_seen(sample.where(sample["seen"] >= _SIGHTINGS)))


def _drawn(texts: DataFrame, gap: int) -> DataFrame:
    """About as many documents as there are positions to look at, the longer ones more likely."""
    kind = texts.schema["text"].dataType
    if not isinstance(kind, T.ArrayType):
        tokens = F.octet_length("text") / _BYTES_PER_TOKEN
    elif isinstance(kind.elementType, T.ArrayType):
        tokens = F.size(F.flatten("text"))
    else:
        tokens = F.size("text")
    chance = F.least(F.coalesce(tokens, F.lit(0)) / gap, F.lit(1.0)).alias("chance")
    # Not `rand`, whose seeded numbers repeat on Sail.
    hashed = F.xxhash64(F.monotonically_increasing_id()).alias("document_hash")
    texts = texts.select("text", hashed, chance)
    return texts.where(F.col("document_hash") / 2.0**64 + 0.5 < F.col("chance"))


def _most_seen(table: Grams) -> Grams:
    rows = np.lexsort((table["context"], -table["seen"]))[:MOST_FREQUENT]
    return Grams.of_numbers(**{name: values[rows] for name, values in table.values.items()})
