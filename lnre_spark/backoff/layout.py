"""Where a model's n-grams are, and how rows get there."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from lnre_spark.engine.partitions import Message, Partitions
from lnre_spark.text.tables.blocks import Block, from_blocks, to_block
from lnre_spark.text.tables.grams import Grams, Key

if TYPE_CHECKING:
    from lnre_spark.text.counting.contexts import Frequent

_BY_CONTEXT = Key(-1, -1)
_UNDEALT = -1
_MOST_WAITING_ROWS = 3 << 20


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
        """A task's messages. The `outgoing` ones wait for each other, to make larger blocks."""
        waiting: dict[str, list[Block]] = defaultdict(list)
        rows = 0
        for message in messages:
            if message.partition != _UNDEALT:
                yield message
                continue
            assert isinstance(message.rows, Grams)
            waiting[message.name].append(to_block(message.rows))
            rows += len(message.rows)
            if rows > _MOST_WAITING_ROWS:
                yield from self._emptied(waiting)
                rows = 0
        yield from self._emptied(waiting)

    def _emptied(self, waiting: dict[str, list[Block]]) -> Iterator[Message]:
        while waiting:
            name, blocks = waiting.popitem()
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
