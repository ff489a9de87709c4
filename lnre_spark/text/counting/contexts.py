"""The hash that gives a language model's n-gram its partition.

An n-gram's context is all its words but the last. It goes where the shortest end of its context
that is not frequent hashes to. So it meets the other n-grams of its context, and its own suffixes
down to that end. If the whole context is frequent, the n-gram goes by all its words instead.

Frequent contexts are known by their hashes only. One that is taken for frequent by mistake is so
in every task, which changes no result.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lnre_spark.text.compiled import inlined, kernel, lean_kernel
from lnre_spark.text.strings import spelling
from lnre_spark.text.tables.dealing import mixed_in, run_of
from lnre_spark.text.tables.grams import Grams, Key, Runs, partition_runs, runs_in_each
from lnre_spark.text.tables.spellings import hash_words

_ONE, _HALF = np.uint64(1), np.uint64(32)
_FEWEST_SLOTS = 1 << 10


def hash_set(hashes: np.ndarray) -> np.ndarray:
    """The form in which the kernels take the `frequent` contexts. At most a quarter is filled."""
    slots = np.zeros(max(_FEWEST_SLOTS, 4 << len(hashes).bit_length()), np.uint64)
    _insert(hashes.view(np.uint64), slots)
    return slots


def run_key(order: int) -> Key:
    """The words that choose a run: the last two of the context, or all of a shorter n-gram."""
    return Key.pair_before(order - 1) if order > 2 else Key(0, order)


def hash_rows(table: Grams, rows: np.ndarray) -> np.ndarray:
    """Of all the words in each of these rows."""
    return _hash_rows(table.ids, hash_words(*spelling(table.words)), rows)


def frequent_words(table: Grams, frequent: np.ndarray) -> np.ndarray:
    """For each row, how many of its context's last words make a frequent context."""
    hashes, places = hash_words(*spelling(table.words)), tuple(range(table.order))
    depths = np.empty(len(table), np.uint8)
    _find_depths(table.ids.ravel(), hashes, places, frequent, depths)
    return depths


def deal_by_context(
    table: Grams, frequent: np.ndarray, partitions: int, reached: int = 0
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
def _slot_of(slots: np.ndarray, state: np.uint64) -> np.uint64:
    """The one that holds `state`, or else the free one that would."""
    mask = np.uint64(len(slots) - 1)
    slot = state >> _HALF & mask
    while slots[slot] != state and slots[slot] != 0:
        slot = slot + _ONE & mask
    return slot


@inlined
def _home(
    ids: np.ndarray, hashes: np.ndarray, last: np.uint64, order: int, frequent: np.ndarray
) -> tuple[np.uint64, int]:
    """For the n-gram that ends at `last`: its partition's hash, and its `frequent_words`."""
    state, depth = np.uint64(0), 0
    while depth < order - 1:
        state = mixed_in(state, hashes[np.uint32(ids[last - np.uint64(depth + 1)])], depth)
        if frequent[_slot_of(frequent, state)] == 0:
            break
        depth += 1
    if depth == order - 1:
        state = mixed_in(state, hashes[np.uint32(ids[last])], depth)
    return state, depth


@inlined
def run_by_context(
    ids: np.ndarray,
    hashes: np.ndarray,
    last: np.uint64,
    order: int,
    frequent: np.ndarray,
    partitions: int,
    each: int,
) -> np.uint64:
    """As `dealing.run_of`, for the n-gram that ends at `last`."""
    home, _ = _home(ids, hashes, last, order, frequent)
    pair = np.uint64(0)
    if order > 1:
        second = last - _ONE if order > 2 else last
        pair = mixed_in(pair, hashes[np.uint32(ids[second - _ONE])], 0)
        pair = mixed_in(pair, hashes[np.uint32(ids[second])], 1)
    return run_of(home, partitions, 1) * np.uint64(each) + run_of(pair, 1, each)


@kernel
def _hash_rows(ids: np.ndarray, hashes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    found = np.zeros(len(rows), np.uint64)
    for index, row in enumerate(rows):
        for place in range(ids.shape[1]):
            word = np.uint32(ids[np.uint64(row), place])
            found[index] = mixed_in(found[index], hashes[word], place)
    return found


@kernel
def _insert(states: np.ndarray, slots: np.ndarray) -> None:
    for state in states:
        slots[_slot_of(slots, state)] = state


@lean_kernel
def _find_depths(
    ids: np.ndarray,
    hashes: np.ndarray,
    places: tuple[int, ...],
    frequent: np.ndarray,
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
    frequent: np.ndarray,
    partitions: int,
    each: int,
    runs: np.ndarray,
) -> None:
    order = len(places)
    for row in range(len(runs)):
        last = np.uint64(order * row + order - 1)
        runs[row] = run_by_context(ids, hashes, last, order, frequent, partitions, each)
