"""The steps from documents to a model's complete counts, before any discount is known.

A table's name ends with its order. N-grams have `tf`, `test` and `added` (see `Rules.padded`).
Below the top order they also have, for each `Side`, the number of distinct words `before` them.
"""

from __future__ import annotations

import enum
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lnre_spark.backoff.cutoffs import Cutoffs
from lnre_spark.backoff.layout import Layout
from lnre_spark.backoff.smoothing import LARGEST_CLASS
from lnre_spark.corpus.classes import MERGE_CLASSES, frequency_classes
from lnre_spark.engine.blocks import Batches, Tables
from lnre_spark.engine.partitions import Message
from lnre_spark.engine.summaries import Merge, added_up, highest
from lnre_spark.stats.frequency.word_lists import ASCII_SPACE
from lnre_spark.text.counting.rules import Rules
from lnre_spark.text.tables.grams import BITS, ONLY_MARKERS, Grams, sum_by
from lnre_spark.text.tables.markers import END_ID, START_ID, UNKNOWN_ID

TOKENS = ("tf", "test", "added")


class Side(enum.IntEnum):
    """The text that a model is made from: the training text, or that and the `added` text."""

    TRAINING = 0
    ALL = 1

    @property
    def before(self) -> str:
        return f"before_{self.name.lower()}"

    def tf(self, table: Grams) -> np.ndarray:
        return table["tf"] if self is Side.TRAINING else table["tf"] + table["added"]

    def counts(self, table: Grams, continuations: bool) -> np.ndarray:
        """What a smoother discounts: tokens or, with `continuations`, the words before."""
        counts = tf = self.tf(table)
        if continuations and self.before in table.values:
            # Nothing comes before the start of a sentence, so there the tokens are counted.
            counts = np.where(table.ids[:, 0] == START_ID, tf, table[self.before])
        if table.order == 1:  # the start of a sentence is never predicted
            counts = np.where(table.ids[:, 0] == START_ID, 0, counts)
        return counts

    def in_model(self, words: Grams) -> np.ndarray:
        return (self.tf(words) > 0) | (words["listed"] > 0)


def each(name: str, last: int, first: int = 1) -> list[str]:
    """The names of a table's orders."""
    return [f"{name}{k}" for k in range(first, last + 1)]


@dataclass(frozen=True)
class Tabulator:
    """The steps, in the order in which they run: `count` and `list_words`, `add_up`, `share`."""

    rules: Rules
    layout: Layout
    settings: Sequence[Cutoffs]
    continuations: bool
    sides: Sequence[Side] = (Side.TRAINING,)

    @property
    def summaries(self) -> dict[str, Merge]:
        """What `add_up` and `share` make for the driver."""
        return {
            "documents": added_up(),
            **dict.fromkeys(each("classes", self.rules.order, 2), MERGE_CLASSES),
            "spectra": added_up("side", "order", "count"),
            "kept": added_up("side", "order", "cutoff"),
            "totals": added_up("side"),
            "spaced": highest("listed", 1),
        }

    def count(self, batches: Batches) -> Iterator[Message]:
        """From documents: partial `counts` of each order, and the `documents`' totals."""
        from lnre_spark.text.counting.encoded import encoded_texts

        layout = self.layout
        for text in encoded_texts(batches, self.rules):
            yield from layout.deal("documents", text.totals())
            yield from self._words(text.model_words(), listed=0)
            for k in range(2, self.rules.order + 1):
                dealt = text.model_ngrams(k, layout.groups, layout.frequent_set)
                slim = ((group, self._slimmed(table)) for group, table in dealt)
                yield from layout.sent_home(f"counts{k}", slim)

    def list_words(self) -> Iterator[Message]:
        """The markers and the vocabulary belong to a model even if its text lacks them."""
        words = ONLY_MARKERS
        if self.rules.vocabulary is not None:
            words = pa.concat_arrays([words, self.rules.vocabulary])
        table = Grams.of_words(words, **dict.fromkeys(TOKENS, np.zeros(len(words), np.int32)))
        return self._words(table, listed=1)

    def add_up(self, partition: int, tables: Tables) -> Iterator[Message]:
        """From `counts`: the `local` n-grams, and the shared ones, which are `unfinished`.

        Each shared suffix of the partition's n-grams is `asked` for at its home, which learns
        from that how many words come before it here. At the top order nothing comes before, and
        the `shared` n-grams are complete already.
        """
        if "documents" in tables:
            yield Message("documents", partition, tables["documents"])
        longer = asked = None
        for k in range(self.rules.order, 0, -1):
            table = tables.pop(f"counts{k}", None)
            wanted = [] if asked is None else [self._before_nothing(asked)]
            if table is not None:
                if "df" in table.values:
                    yield Message(f"classes{k}", partition, _classes_without_markers(table))
                    table = without(table, "df", BITS)
                depths = self.layout.frequent_words(table)
                yield from self._by_kind(partition, table, depths == k - 1, longer)
                table = table.with_values(**{s.before: s.tf(table) > 0 for s in self.sides})
                wanted.append(table.where(depths + 2 >= k))
            longer = table
            if wanted and k > 1:
                asked, _ = stacked(wanted).summed(first=1)
                senders = np.full(len(asked), partition, np.int32)
                yield from self.layout.send_home(
                    f"asked{k - 1}", asked.with_values(**asked.values, sender=senders)
                )

    def share(self, partition: int, tables: Tables) -> Iterator[Message]:
        """Complete `shared` n-grams, and a `borrowed` copy for each partition that `asked`."""
        for k in range(1, self.rules.order):
            if (table := tables.get(f"unfinished{k}")) is None:
                continue
            asked = tables.get(f"asked{k}")
            table = self._with_before(table, asked)
            yield from self._complete("shared", partition, table)
            if asked is not None:
                lent = without(table, "test").take(table.find(asked))
                yield from self.layout.send(f"borrowed{k}", lent, asked["sender"])

    def _words(self, words: Grams, listed: int) -> Iterator[Message]:
        words = words.with_values(**words.values, listed=np.full(len(words), listed, np.int32))
        return self.layout.send_home("counts1", self._slimmed(words))

    def _slimmed(self, table: Grams) -> Grams:
        return table if Side.ALL in self.sides else without(table, "added")

    def _by_kind(
        self, partition: int, table: Grams, is_shared: np.ndarray, longer: Grams | None
    ) -> Iterator[Message]:
        local, shared = table.where(~is_shared), table.where(is_shared)
        if table.order == self.rules.order:
            yield from self._complete("shared", partition, shared)
        else:
            if len(shared):
                yield Message(f"unfinished{table.order}", partition, shared)
            local = self._with_before(local, longer)
        yield from self._complete("local", partition, local)

    def _complete(self, kind: str, partition: int, table: Grams) -> Iterator[Message]:
        if len(table):
            yield Message(f"{kind}{table.order}", partition, table)
            yield from self._summarised(partition, table)
            if table.order == 1:
                yield from self._words_summarised(partition, table)

    def _with_before(self, table: Grams, parts: Grams | None) -> Grams:
        """Each row of `parts` adds to the n-gram that it ends with, if that is in the `table`."""
        values = {side.before: np.zeros(len(table), np.int64) for side in self.sides}
        if parts is not None and len(table):
            rows = table.find(parts)
            values = {name: sum_by(rows, parts[name], len(table) + 1)[:-1] for name in values}
        return table.with_values(**table.values, **values)

    def _before_nothing(self, asked: Grams) -> Grams:
        """The suffixes of what is borrowed are needed too, but its home counts it before them."""
        return asked.with_values(**{s.before: np.zeros(len(asked), bool) for s in self.sides})

    def _summarised(self, partition: int, table: Grams) -> Iterator[Message]:
        """The counts of counts; the n-grams above each cutoff, and the test words that end one."""
        k = table.order
        tested = table.where(table["test"] > 0)
        tested = tested.where(~np.isin(tested.ids[:, -1], (UNKNOWN_ID, END_ID)))
        for side in self.sides:
            counts = side.counts(table, self.continuations)
            if k == 1:
                counts = counts[side.in_model(table) & (table.ids[:, 0] != START_ID)]
            types = np.bincount(np.minimum(counts, LARGEST_CLASS), minlength=LARGEST_CLASS + 1)
            spectrum = _numbers(side=side, order=k, count=range(len(types)), types=types)
            yield Message("spectra", partition, spectrum)
            if k > 1:
                tf, cutoffs = side.tf(table), sorted({setting[k - 2] for setting in self.settings})
                ngrams = [np.count_nonzero(tf > cutoff) for cutoff in cutoffs]
                covered = [tested["test"][side.tf(tested) > cutoff].sum() for cutoff in cutoffs]
                kept = _numbers(side=side, order=k, cutoff=cutoffs, ngrams=ngrams, covered=covered)
                yield Message("kept", partition, kept)

    def _words_summarised(self, partition: int, words: Grams) -> Iterator[Message]:
        ids, test = words.ids[:, 0], words["test"]
        is_word = (ids != START_ID) & (ids != END_ID)
        for side in self.sides:
            tf, in_model = side.tf(words), side.in_model(words)
            is_known = in_model & (ids != UNKNOWN_ID)
            totals = {
                "tokens": tf[is_word],
                "sentences": tf[ids == END_ID],
                "unknown_tokens": tf[ids == UNKNOWN_ID],
                "types": (tf > 0) & is_known & is_word,
                "unigrams": in_model,
                "unigram_total": side.counts(words, self.continuations),
                "test_tokens": test[is_word],
                "test_sentences": test[ids == END_ID],
                "test_oov": test[~is_known],
            }
            sums = {name: values.sum() for name, values in totals.items()}
            yield Message("totals", partition, _numbers(side=side, **sums))

        spaces = pc.match_substring_regex(words.words.take(ids), f"[{ASCII_SPACE}]")
        is_spaced = spaces.to_numpy(zero_copy_only=False) & self.sides[-1].in_model(words)
        if is_spaced.any():
            spaced = words.with_values(listed=words["listed"]).where(is_spaced)
            yield Message("spaced", partition, self.summaries["spaced"](spaced))


def stacked(tables: Sequence[Grams]) -> Grams:
    """The rows of tables that have the same dictionary and the same values."""
    first = tables[0]
    if len(tables) == 1:
        return first
    values = {name: np.concatenate([table[name] for table in tables]) for name in first.values}
    return Grams(first.words, np.concatenate([table.ids for table in tables]), values)


def without(table: Grams, *names: str) -> Grams:
    return table.with_values(**{n: v for n, v in table.values.items() if n not in names})


def _classes_without_markers(table: Grams) -> Grams:
    is_plain = (table.ids[:, 0] != START_ID) & (table.ids[:, -1] != END_ID)
    tf = np.where(is_plain, table["tf"], 0)
    return frequency_classes(table.with_values(tf=tf, df=table["df"], **{BITS: table[BITS]}))


def _numbers(**columns: object) -> Grams:
    """A single number fills its column."""
    arrays = np.broadcast_arrays(*(np.array(c, np.int64, ndmin=1) for c in columns.values()))
    return Grams.of_numbers(**dict(zip(columns, arrays, strict=True)))
