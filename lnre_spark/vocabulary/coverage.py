"""The exact OOV curves of many lists, in one Spark job.

Each partition scores its words for every list, and nominates the few that can be among the best.
Each list's nominees then meet in one task, which puts them in order. Only curves reach the driver.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from lnre_spark.engine.blocks import Tables
from lnre_spark.engine.exchange import for_each_partition
from lnre_spark.engine.partitions import Message, Partitions
from lnre_spark.engine.summaries import collect_summaries, unchanged
from lnre_spark.text.tables.grams import Grams
from lnre_spark.vocabulary.intervals import Estimate, ratio
from lnre_spark.vocabulary.lists import Lists
from lnre_spark.vocabulary.sorting import alphabetical, best_first, places
from lnre_spark.vocabulary.table import WordTable
from lnre_spark.vocabulary.word_counts import WordCounts, in_parts

_NOMINEES, _TESTED, _COVERED, _ENDS = "nominees", "tested", "covered", "ends"
_NOMINEES_AT_ONCE = 4_000_000


@dataclass(frozen=True, eq=False)
class Question:
    """How many test tokens do these lists miss, cut at each of `sizes` (ascending)?

    `groups` has, for each slice, the group of test text that it belongs to, or -1.
    """

    lists: Lists
    sizes: np.ndarray
    groups: np.ndarray

    @property
    def group_count(self) -> int:
        return int(self.groups.max()) + 1


@dataclass(frozen=True, eq=False)
class Coverage:
    """
    Attributes
    ----------
    missed, tokens
        Test tokens: those missed, by list, size and group; and all, by group.
    lengths, last_scores, last_words
        By list and size: the words that the list has, and the last of them.
    """

    sizes: np.ndarray
    missed: np.ndarray
    tokens: np.ndarray
    lengths: np.ndarray
    last_scores: np.ndarray
    last_words: np.ndarray

    def place(self, size: int) -> int:
        return self.sizes.tolist().index(size)

    def at(self, size: int) -> np.ndarray:
        """Missed tokens by list and group, at one of the `sizes`."""
        return self.missed[:, self.place(size)]

    def end(self, number: int, size: int) -> tuple[float, str]:
        """The score and the spelling of a list's last word."""
        at = number, self.place(size)
        return self.last_scores[at], self.last_words[at]

    def rates(self) -> np.ndarray:
        """OOV rates by list and size."""
        return self.missed.sum(axis=2) / self.tokens.sum()

    def rate(self, number: int, size: int) -> Estimate:
        return ratio(self.at(size)[number], self.tokens)


class _Batch(NamedTuple):
    """Some lists of one question, which are put in order in the same partition."""

    question: int
    lists: range


def numbered(labels: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The labels of the chosen slices, renumbered from 0 in their order; -1 for other slices."""
    numbers = np.full(len(labels), -1)
    numbers[chosen] = np.unique(labels[chosen], return_inverse=True)[1]
    return numbers


def groups_of(table: WordTable, held_out: np.ndarray) -> np.ndarray:
    return numbered(table.column("group"), held_out)


def most_in_partition(size: int, partitions: int) -> int:
    """The most that one partition holds of any `size` words, but for a chance below 1e-15."""
    mean = size / partitions
    return min(size, math.ceil(mean + 9 * math.sqrt(mean) + 32))


def answer(table: WordTable, questions: Sequence[Question]) -> list[Coverage]:
    senders = table.partitions.count
    depths = [most_in_partition(int(each.sizes[-1]), senders) for each in questions]
    batches = []
    for number, (question, depth) in enumerate(zip(questions, depths, strict=True)):
        lists = range(len(question.lists))
        at_once = max(1, _NOMINEES_AT_ONCE // min(depth * senders, table.types))
        batches += [_Batch(number, lists[first : first + at_once]) for first in lists[::at_once]]
    shapes = [(question.sizes, question.group_count) for question in questions]

    def nominate(counts: WordCounts) -> Iterator[Message]:
        for number, question in enumerate(questions):
            own = {at: each.lists for at, each in enumerate(batches) if each.question == number}
            yield from _nominees(counts, question, own, depths[number])

    def cover(partition: int, tables: Tables) -> Iterator[Message]:
        question = batches[partition].question
        for name, rows in _covered(tables, *shapes[question]):
            rows.values["question"] = np.full(len(rows), question, np.int32)
            yield Message(name, partition, rows)

    receivers, merges = Partitions(len(batches)), {_COVERED: unchanged, _ENDS: unchanged}
    sent = table.map(nominate, [_NOMINEES, _TESTED])
    covered = for_each_partition([sent], receivers, cover, list(merges))
    found = collect_summaries(covered, merges, receivers)
    return [_coverage(table, each, number, found) for number, each in enumerate(questions)]


def _nominees(
    counts: WordCounts, question: Question, batches: dict[int, range], depth: int
) -> Iterator[Message]:
    """For each batch of lists, each list's best words, and those words' test tokens by group."""
    all_lists = question.lists.best(counts, depth)
    for receiver, lists in batches.items():
        best = list(itertools.islice(all_lists, len(lists)))
        words, scores = map(np.concatenate, zip(*best, strict=True))
        if not len(words):
            continue
        owners = np.repeat(np.array(lists, np.int32), [len(each.words) for each in best])
        yield Message(_NOMINEES, receiver, counts.table(words, list=owners, score=scores))

        is_nominated = np.zeros(len(counts), bool)
        is_nominated[words] = True
        nominated = np.flatnonzero(is_nominated)
        tested = in_parts(counts.tf, nominated, question.groups, question.group_count).tocoo()
        if tested.nnz:
            rows = counts.table(nominated[tested.row], group=tested.col, tokens=tested.data)
            yield Message(_TESTED, receiver, rows)


def _covered(tables: Tables, sizes: np.ndarray, groups: int) -> Iterator[tuple[str, Grams]]:
    """From all nominees of some lists: the test tokens that each size adds, and where it ends."""
    nominees = tables[_NOMINEES]
    types = len(nominees.words)
    tested = sparse.csr_matrix((types, groups))
    if rows := tables.get(_TESTED):
        tested = sparse.csr_matrix((rows["tokens"], (rows.ids[:, 0], rows["group"])), tested.shape)
    alphabet = places(alphabetical(nominees.words))
    nominees, _ = nominees.sorted_by(alphabet[nominees.ids[:, 0]], types)

    covered, ends = [], []
    for number, own in nominees.split(nominees["list"]):
        order = best_first(own["score"])[: sizes[-1]]
        cuts = np.minimum(np.r_[0, sizes], len(order))
        bands = sparse.csr_matrix(
            (np.ones(len(order)), own.ids[order, 0], cuts), (len(sizes), types)
        )
        added = (bands @ tested).tocoo()
        covered.append((np.full(added.nnz, number), added.row, added.col, added.data))
        last = order[cuts[1:] - 1]
        labels = np.full(len(sizes), number), np.arange(len(sizes))
        ends.append((own.ids[last], *labels, cuts[1:], own["score"][last]))

    lists, steps, group, tokens = map(np.concatenate, zip(*covered, strict=True))
    yield _COVERED, Grams.of_numbers(list=lists, size=steps, group=group, tokens=tokens)
    ids, lists, steps, length, score = map(np.concatenate, zip(*ends, strict=True))
    values = {"list": lists, "size": steps, "length": length, "score": score}
    yield _ENDS, Grams(nominees.words, ids, values)


def _coverage(table: WordTable, question: Question, number: int, found: Tables) -> Coverage:
    is_tested = question.groups >= 0
    tokens = np.bincount(question.groups[is_tested], table.column("tokens")[is_tested])
    shape = len(question.lists), len(question.sizes)
    added = np.zeros((*shape, len(tokens)))
    # A list without words ends before all of them.
    lengths, scores, words = (
        np.zeros(shape, int),
        np.full(shape, np.inf),
        np.full(shape, "", object),
    )
    if found:
        rows, ends = (found[n].where(found[n]["question"] == number) for n in (_COVERED, _ENDS))
        added[rows["list"], rows["size"], rows["group"]] = rows["tokens"]
        at = ends["list"], ends["size"]
        lengths[at], scores[at] = ends["length"], ends["score"]
        words[at] = ends.names(escaped=False).to_numpy(zero_copy_only=False)
    return Coverage(question.sizes, tokens - added.cumsum(axis=1), tokens, lengths, scores, words)
