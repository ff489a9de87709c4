"""The exact OOV curves of many lists, in one Spark job.

Each shard scores its words for every list and passes on the few that can be among the best.
The lists are then put in order, a parcel of them per task, and only curves reach the driver.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from lnre_spark.vocabulary.blocks import Arrays, joined
from lnre_spark.vocabulary.intervals import Estimate, ratio
from lnre_spark.vocabulary.lists import Lists
from lnre_spark.vocabulary.shards import Shard, places, summed
from lnre_spark.vocabulary.table import WordTable, collect, for_each_key

_WORDS_PER_PARCEL = 4_000_000


@dataclass(frozen=True, eq=False)
class Question:
    """How many test tokens do these lists miss, cut at each of `sizes` (ascending)?

    `groups` has, for each cell, the group of test text that it belongs to, or -1.
    """

    lists: Lists
    sizes: np.ndarray
    groups: np.ndarray

    @property
    def width(self) -> int:
        return int(self.groups.max()) + 1


@dataclass(frozen=True, eq=False)
class Coverage:
    """
    Attributes
    ----------
    missed, tokens
        Test tokens: those missed, by list, size and group; and all, by group.
    lengths
        The words that each list has.
    last_scores, last_words
        Where each list ends at each size, list after list.
    """

    sizes: np.ndarray
    missed: np.ndarray
    tokens: np.ndarray
    lengths: np.ndarray
    last_scores: np.ndarray
    last_words: pa.Array

    def at(self, size: int) -> np.ndarray:
        """Missed tokens by list and group, at one of the `sizes`."""
        return self.missed[:, self.sizes.tolist().index(size)]

    def end(self, number: int, size: int) -> tuple[float, str]:
        """The score and the spelling of a list's last word."""
        at = number * len(self.sizes) + self.sizes.tolist().index(size)
        return self.last_scores[at], self.last_words[at].as_py()

    def rates(self) -> np.ndarray:
        """OOV rates by list and size."""
        return self.missed.sum(axis=2) / self.tokens.sum()

    def rate(self, number: int, size: int) -> Estimate:
        return ratio(self.at(size)[number], self.tokens)


def numbered(labels: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The labels of the chosen cells, renumbered from 0 in their order; -1 for other cells."""
    numbers = np.full(len(labels), -1)
    numbers[chosen] = np.unique(labels[chosen], return_inverse=True)[1]
    return numbers


def groups_of(table: WordTable, held_out: np.ndarray) -> np.ndarray:
    return numbered(table.cells["group"].to_numpy(), held_out)


def measure(table: WordTable, questions: Sequence[Question]) -> list[Coverage]:
    plans = [(each, max(1, _WORDS_PER_PARCEL // int(each.sizes[-1]))) for each in questions]
    owners = [n for n, (each, step) in enumerate(plans) for _ in range(0, len(each.lists), step)]
    shapes = [(question.sizes, question.width) for question in questions]
    shard_count = table.shard_count

    def nominate(shard: Shard) -> Iterator[tuple[int, Arrays]]:
        return enumerate(each for plan in plans for each in _parcels(*plan, shard, shard_count))

    def cover(key: int, parcels: list[Arrays]) -> Iterator[tuple[int, Arrays]]:
        yield key, _covered(parcels, *shapes[owners[key]])

    answers = collect(for_each_key(table.ask(nominate), min(len(owners), shard_count), cover))
    results = []
    for number, question in enumerate(questions):
        own = [answers[key][0] for key, owner in enumerate(owners) if owner == number]
        held = question.groups >= 0
        tokens = np.bincount(question.groups[held], table.cells["tokens"].to_numpy()[held])
        covered = joined(own, "covered").reshape(len(question.lists), len(question.sizes), -1)
        ends = joined(own, "last_scores"), joined(own, "last_words")
        lengths = joined(own, "lengths")
        results.append(Coverage(question.sizes, tokens - covered, tokens, lengths, *ends))
    return results


def depth_in_shard(size: int, shard_count: int) -> int:
    """The most that one shard holds of any `size` words, but for a chance below 1e-15."""
    mean = size / shard_count
    return min(size, math.ceil(mean + 9 * math.sqrt(mean) + 32))


def best_rows(scores: np.ndarray, depth: int) -> np.ndarray:
    """The rows of the `depth` best scores above zero, unordered. Of equal ones, the first."""
    rows = np.flatnonzero(scores > 0)
    if len(rows) <= depth:
        return rows
    positive = scores[rows]
    edge = np.partition(positive, -depth)[-depth]
    return np.r_[rows[positive > edge], rows[positive == edge]][:depth]


def _parcels(question: Question, step: int, shard: Shard, shard_count: int) -> Iterator[Arrays]:
    """This shard's best words for `step` lists at a time, with their test tokens."""
    depth = depth_in_shard(int(question.sizes[-1]), shard_count)
    held_out = summed(shard.tf, question.groups, question.width)
    all_scores = question.lists.scores(shard)
    for _ in range(0, len(question.lists), step):
        rows, values, lengths = [], [], []
        used = np.zeros(len(shard), bool)
        for scores in itertools.islice(all_scores, step):
            listed = np.flatnonzero((scores > 0) & shard.listable)
            rows.append(best := listed[best_rows(scores[listed], depth)])
            values.append(scores[best])
            lengths.append(len(listed))
            used[best] = True
        tested = held_out[used]
        yield {
            "words": shard.words.take(np.flatnonzero(used)),
            "test_starts": tested.indptr,
            "test_groups": tested.indices,
            "test_tokens": tested.data,
            "lengths": np.array(lengths),
            "starts": np.cumsum([0, *map(len, rows)]),
            "rows": (used.cumsum(dtype=np.int32) - 1)[np.concatenate(rows)],
            "scores": np.concatenate(values),
        }


def _covered(parcels: list[Arrays], sizes: np.ndarray, groups: int) -> Arrays:
    """Covered test tokens by list, size and group, from each shard's parcel of the same lists."""
    words = joined(parcels, "words")
    alphabet = places(pc.sort_indices(words).to_numpy())
    firsts = np.cumsum([0, *(len(parcel["words"]) for parcel in parcels[:-1])], dtype=np.int32)
    held_out = sparse.vstack(
        [
            sparse.csr_matrix(
                (each["test_tokens"], each["test_groups"], each["test_starts"]),
                (len(each["words"]), groups),
            )
            for each in parcels
        ],
        "csr",
    )
    lengths = np.sum([parcel["lengths"] for parcel in parcels], axis=0)
    covered, last_scores, last_rows = [], [], []
    for number in range(len(lengths)):
        spans = [(each, slice(*each["starts"][number : number + 2])) for each in parcels]
        scores = np.concatenate([each["scores"][span] for each, span in spans])
        own_rows = [each["rows"][span] for each, span in spans]
        rows = np.concatenate(own_rows) + np.repeat(firsts, list(map(len, own_rows)))
        order = np.lexsort((alphabet[rows], -scores))[: sizes[-1]]
        ranked = rows[order]
        cuts = np.minimum(np.r_[0, sizes], len(ranked))
        bands = sparse.csr_matrix((np.ones(len(ranked)), ranked, cuts), (len(sizes), len(words)))
        covered.append((bands @ held_out).toarray().cumsum(axis=0))
        # A list without words ends before all of them.
        last = order[cuts[1:] - 1] if len(order) else None
        last_scores.append(np.full(len(sizes), np.inf) if last is None else scores[last])
        last_rows.append(np.full(len(sizes), -1) if last is None else rows[last])
    lasts = np.ravel(last_rows)
    last_words = words.take(pa.array(lasts, mask=lasts < 0))
    ends = {"last_scores": np.ravel(last_scores), "last_words": last_words}
    return {"covered": np.ravel(covered), "lengths": lengths, **ends}
