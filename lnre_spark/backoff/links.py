"""Each n-gram is given the number of its `suffix`, so that no later step searches for it.

A partition has a `Level` of three tables for each order. Suffixes are numbered through the tables
of the level below, one after another.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lnre_spark.text.tables.grams import Grams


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
    every = [own.with_values(**zeros), *suffixes]
    needed, numbers = Grams.stacked(every).summed()
    own_numbers, *suffix_numbers = np.split(numbers, np.cumsum([len(each) for each in every[:-1]]))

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
    return table.with_values(**table.values, suffix=suffix)


def abridged(local: Grams) -> Grams:
    """Of a `linked` table only the first words are sent on, as the suffixes hold the others."""
    return replace(local, ids=local.ids[:, :1].copy())


def restored(tables: Mapping[str, Grams], order: int) -> dict[str, Grams]:
    """A partition's tables, the `local` ones whole again and the `borrowed` ones with counts."""
    from lnre_spark.backoff.kernels import fill_ngrams

    found = dict(tables)
    for k in range(1, order + 1):
        if (borrowed := found.get(f"borrowed{k}")) is not None:
            found[f"borrowed{k}"] = _with_lent_counts(borrowed, found.pop(f"lent{k}"))
        if (local := found.get(f"local{k}")) is not None:
            shorter = np.concatenate([table.ids for table in level_of(found, k - 1).values()])
            ids = np.empty((len(local), k), np.int32)
            fill_ngrams(local.ids, local["suffix"], shorter, ids)
            found[f"local{k}"] = replace(local, ids=ids)
    return found


def level_of(tables: Mapping[str, Grams], order: int) -> dict[str, Grams]:
    """Those of a `Level`'s tables that have rows, by their kinds."""
    return {kind: tables[f"{kind}{order}"] for kind in Level._fields if f"{kind}{order}" in tables}


def own_tables(tables: Mapping[str, Grams]) -> list[Grams]:
    """Those that hold each n-gram once over all partitions."""
    return [table for name, table in tables.items() if name.startswith(("shared", "local"))]


def _with_lent_counts(borrowed: Grams, lent: Grams) -> Grams:
    values = dict(borrowed.values)
    for name in lent.values.keys() - {"row"}:
        values[name] = np.empty(len(borrowed), np.int64)
        values[name][lent["row"]] = lent[name]
    return borrowed.with_values(**values)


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
