"""The hash that gives a language model's n-gram its partition, or *home*.

An n-gram's context is all its words but the last. It goes where the shortest end of its context
that is not frequent hashes to. So it meets the other n-grams of its context, and its own suffixes
down to that end. If the whole context is frequent, the n-gram goes by all its words instead or, at
the model's top order, joins its suffix: no more can join one than there are frequent contexts.

Frequent contexts are known by their hashes only. One that is taken for frequent by mistake is so
in every task, which changes no result.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lnre_spark.text.compiled import inlined, kernel, lean_kernel
from lnre_spark.text.intrinsics import either
from lnre_spark.text.strings import spelling
from lnre_spark.text.tables.dealing import mixed_in, run_of
from lnre_spark.text.tables.grams import Grams, Key, Runs, partition_runs, runs_in_each
from lnre_spark.text.tables.rows import MIXERS
from lnre_spark.text.tables.spellings import hash_words

_ONE, _HALF = np.uint64(1), np.uint64(32)
_MOST_MOVES = 200


class Frequent(NamedTuple):
    """The frequent contexts, as the kernels take them.

    The low half of each hash is in one of two `_places` (cuckoo hashing): a search needs no jump.
    """

    marks: np.ndarray
    top_order: int


def hash_set(hashes: np.ndarray, top_order: int = 1) -> Frequent:
    slots = np.zeros(2 << len(hashes).bit_length(), np.uint64)
    while not _insert(hashes.view(np.uint64), slots):
        slots = np.zeros(2 * len(slots), np.uint64)
    return Frequent(slots.astype(np.uint32), top_order)


def run_key(order: int) -> Key:
    """The last word of the context chooses a run, as both the context and the suffix have it."""
    return Key(order - 2, order - 1)


def hash_rows(table: Grams, rows: np.ndarray) -> np.ndarray:
    """Of all the words in each of these rows."""
    return _hash_rows(table.ids, hash_words(*spelling(table.words)), rows)


def frequent_words(table: Grams, frequent: Frequent) -> np.ndarray:
    """For each row, how many of its context's last words make a frequent context."""
    hashes, places = hash_words(*spelling(table.words)), tuple(range(table.order))
    depths = np.empty(len(table), np.uint8)
    _find_depths(table.ids.ravel(), hashes, places, frequent, depths)
    return depths


def deal_by_context(
    table: Grams, frequent: Frequent, partitions: int, reached: int = 0
) -> Iterator[tuple[int, Grams]]:
    """As `Grams.deal`."""
    if not len(table):
        return
    each = 1 if table.order == 1 else runs_in_each(reached or partitions)
    hashes, places = hash_words(*spelling(table.words)), tuple(range(table.order))
    runs = np.empty(len(table), np.int32)
    _find_runs(table.ids.ravel(), hashes, places, frequent, partitions, each, runs)
    lowest, highest = int(runs.min()) // each, int(runs.max()) // each
    table, starts = table.sorted_by(runs - lowest * each, (highest + 1 - lowest) * each)
    for partition, edges in partition_runs(starts, each):
        rows = table._slice(edges[0], edges[-1])
        runs_of_rows = Runs.of(run_key(table.order), edges) if each > 1 else None
        yield lowest + partition, replace(rows, runs=runs_of_rows)


@kernel
def context_hashes(
    ids: np.ndarray, hashes: np.ndarray, ends: np.ndarray, longest: int
) -> np.ndarray:
    """Of the contexts of 1 to `longest` words that end at each of these positions."""
    found = np.empty((len(ends), longest), np.uint64)
    for row, end in enumerate(ends):
        state = np.uint64(0)
        for depth in range(longest):
            state = found[row, depth] = mixed_in(state, hashes[ids[end - depth]], depth)
    return found.ravel()


@inlined
def _places(state: np.uint64, slots: int) -> tuple[np.uint64, np.uint64]:
    mask = np.uint64(slots - 1)
    return state >> _HALF & mask, state * MIXERS[0] >> _HALF & mask


@inlined
def _holds(marks: np.ndarray, state: np.uint64) -> bool:
    state |= _ONE  # never 0, which is a free slot
    one, other = _places(state, len(marks))
    return (marks[one] == np.uint32(state)) | (marks[other] == np.uint32(state))


@inlined
def _home(
    ids: np.ndarray, hashes: np.ndarray, last: np.uint64, order: int, frequent: Frequent
) -> tuple[np.uint64, int]:
    """For the n-gram that ends at `last`: its partition's hash, and its `frequent_words`."""
    last_word = hashes[np.uint32(ids[last])]
    context = home = np.uint64(0)
    whole = suffix = mixed_in(context, last_word, 0)
    depth = 0
    for place in range(order - 1):
        context = mixed_in(context, hashes[np.uint32(ids[last - np.uint64(place + 1)])], place)
        suffix, whole = whole, mixed_in(context, last_word, place + 1)
        home = either(depth == place, context, home)
        depth = either((depth == place) & _holds(frequent.marks, context), depth + 1, depth)
    shared_home = suffix if order == frequent.top_order else whole
    return either(depth == order - 1, shared_home, home), depth


@inlined
def run_by_context(
    ids: np.ndarray,
    hashes: np.ndarray,
    last: np.uint64,
    order: int,
    frequent: Frequent,
    partitions: int,
    each: int,
) -> np.uint64:
    """As `dealing.run_of`, for the n-gram that ends at `last`."""
    home, _ = _home(ids, hashes, last, order, frequent)
    key = np.uint64(0)
    if order > 1:
        key = mixed_in(key, hashes[np.uint32(ids[last - _ONE])], 0)
    return run_of(home, partitions, 1) * np.uint64(each) + run_of(key, 1, each)


@kernel
def _hash_rows(ids: np.ndarray, hashes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    found = np.zeros(len(rows), np.uint64)
    for index, row in enumerate(rows):
        for place in range(ids.shape[1]):
            word = np.uint32(ids[np.uint64(row), place])
            found[index] = mixed_in(found[index], hashes[word], place)
    return found


@lean_kernel
def _insert(states: np.ndarray, slots: np.ndarray) -> bool:
    """Whether all found room. Each one that is pushed out moves to its other place."""
    for state in states:
        moving, place = state | _ONE, np.uint64(len(slots))
        for _ in range(_MOST_MOVES):
            one, other = _places(moving, len(slots))
            place = other if place == one else one
            moving, slots[place] = slots[place], moving
            if moving == 0 or moving == slots[place]:
                break
        else:
            return False
    return True


@lean_kernel
def _find_depths(
    ids: np.ndarray,
    hashes: np.ndarray,
    places: tuple[int, ...],
    frequent: Frequent,
    depths: np.ndarray,
) -> None:
    order = len(places)
    for row in range(len(depths)):
        depths[row] = _home(ids, hashes, np.uint64(order * row + order - 1), order, frequent)[1]


@lean_kernel
def _find_runs(
    ids: np.ndarray,
    hashes: np.ndarray,
    places: tuple[int, ...],
    frequent: Frequent,
    partitions: int,
    each: int,
    runs: np.ndarray,
) -> None:
    order = len(places)
    for row in range(len(runs)):
        last = np.uint64(order * row + order - 1)
        runs[row] = run_by_context(ids, hashes, last, order, frequent, partitions, each)
