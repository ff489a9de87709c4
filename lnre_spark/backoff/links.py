"""Each n-gram is given the numbers of its `context` and its `suffix`, so no later step searches.

A partition has three tables of each order, the `KINDS`. Contexts are numbered within a table, and
suffixes through the three tables of the order below, one after another.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lnre_spark.text.tables.grams import Grams

KINDS = ("shared", "borrowed", "local")


class Level(NamedTuple):
    """A partition's n-grams of one order. The `borrowed` ones have their home elsewhere."""

    shared: Grams
    borrowed: Grams
    local: Grams


def top_level(own: Grams, is_shared: np.ndarray) -> Level:
    nothing = own.with_values().take(np.zeros(0, np.int64))
    return Level(own.where(is_shared), nothing, own.where(~is_shared))


def level_below(
    own: Grams, is_shared: np.ndarray, longer: Sequence[Grams]
) -> tuple[Level, list[np.ndarray]]:
    """The level of the `own` n-grams, and the suffixes there of each of the `longer` tables.

    The values of those are added up by suffix, and join the level's.
    """
    suffixes, suffix_of_rows = zip(*(table.summed(first=1) for table in longer), strict=True)
    zeros = dict.fromkeys(longer[0].values, np.zeros(len(own), np.int64))
    parts = [own.with_values(**zeros), *suffixes]
    needed, numbers = _stacked(parts).summed()
    own_numbers, *suffix_numbers = np.split(numbers, np.cumsum([len(each) for each in parts[:-1]]))

    is_borrowed = np.ones(len(needed), bool)
    is_borrowed[own_numbers] = False
    borrowed = _in_fixed_order(needed, is_borrowed)
    shared = _in_fixed_order(own, is_shared)
    places = np.empty(len(needed), np.int32)
    in_turn = np.r_[own_numbers.take(shared), borrowed, own_numbers[~is_shared]]
    places[in_turn] = np.arange(len(needed), dtype=np.int32)

    sums = {name: values.take(own_numbers) for name, values in needed.values.items()}
    own = own.with_values(**own.values, **sums)
    links = [
        places.take(found).take(rows)
        for found, rows in zip(suffix_numbers, suffix_of_rows, strict=True)
    ]
    return Level(own.take(shared), needed.take(borrowed), own.where(~is_shared)), links


def linked(table: Grams, suffix: np.ndarray) -> Grams:
    _, context = table.with_values().summed(last=table.order - 1)
    return table.with_values(**table.values, context=context, suffix=suffix)


def contexts_of(table: Grams) -> Grams:
    """Of a `linked` table, by their numbers."""
    a_row_of_each = np.empty(context_count(table), np.int32)
    a_row_of_each[table["context"]] = np.arange(len(table), dtype=np.int32)
    return table.with_values().take(a_row_of_each).columns(0, table.order - 1)


def context_count(table: Grams) -> int:
    return int(table["context"].max()) + 1


def _in_fixed_order(table: Grams, chosen: np.ndarray) -> np.ndarray:
    """The chosen rows, in an order that depends on their spelling alone.

    Other steps name these rows by number, and Spark may compute a partition anew for each step,
    with its blocks in another order.
    """
    from lnre_spark.text.counting.contexts import hash_rows

    rows = np.flatnonzero(chosen)
    hashes = hash_rows(table, rows)
    order = np.argsort(hashes)
    rows, hashes = rows.take(order), hashes.take(order)
    tied = np.flatnonzero(hashes[1:] == hashes[:-1])
    if len(tied):
        tied = np.union1d(tied, tied + 1)
        keys = pa.table({"hash": hashes[tied], "name": table.take(rows[tied]).names(escaped=True)})
        by_name = pc.sort_indices(keys, [("hash", "ascending"), ("name", "ascending")])
        rows[tied] = rows[tied][by_name.to_numpy()]
    return rows


def _stacked(tables: Sequence[Grams]) -> Grams:
    """The rows of tables that have the same dictionary and the same values."""
    first = tables[0]
    values = {name: np.concatenate([table[name] for table in tables]) for name in first.values}
    return Grams(first.words, np.concatenate([table.ids for table in tables]), values)
