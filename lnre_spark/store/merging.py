"""Rewriting small and mostly dead parts as one."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable

from pyspark.sql import SparkSession

from lnre_spark.store.folder import StoreFolder
from lnre_spark.store.parts import StoredSlices
from lnre_spark.store.slice_counts import PART_SCHEMA
from lnre_spark.store.units import Unit

MERGED_AT_ONCE = 8


def parts_to_merge(units: Iterable[Unit]) -> set[str]:
    """Parts that are mostly dead, and those of any size class that has too many.

    So n runs leave O(log n) parts, and each row is rewritten O(log n) times.
    """
    live: Counter[str] = Counter()
    dead: Counter[str] = Counter()
    for unit in units:
        if unit.part:
            (live if unit.live else dead)[unit.part] += unit.rows
    chosen = {part for part in live if dead[part] > live[part]}
    classes = defaultdict(list)
    for part, rows in live.items():
        classes[int(math.log(max(rows, 1), MERGED_AT_ONCE))].append(part)
    return chosen.union(*(parts for parts in classes.values() if len(parts) >= MERGED_AT_ONCE))


def merge(spark: SparkSession, folder: StoreFolder, units: list[Unit], name: str) -> list[Unit]:
    """`units` once the `parts_to_merge` are the part `name`, and dead parts are forgotten."""
    chosen = parts_to_merge(units)
    moving = [unit for unit in units if unit.live and unit.part in chosen]
    if parts := StoredSlices.of_units(spark, folder, moving, units, PART_SCHEMA):
        folder.write_blocks(parts.rewritten(), name)
        units = [u._replace(part=name) if u.live and u.part in chosen else u for u in units]
    in_use = {unit.part for unit in units if unit.live and unit.part}
    return [unit for unit in units if unit.live or unit.part in in_use]
