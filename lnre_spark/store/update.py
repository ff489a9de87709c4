"""Write the files of a store's next generation. Nothing here commits."""

import dataclasses
from collections import Counter
from dataclasses import dataclass

from pyspark.sql import DataFrame, SparkSession

from lnre_spark.engine.frames import to_driver
from lnre_spark.errors import InputError
from lnre_spark.store import parts, totals
from lnre_spark.store.folder import StoreFolder
from lnre_spark.store.inputs import Input
from lnre_spark.store.manifest import Manifest
from lnre_spark.store.plan import Plan, make_plan, unsteady_option
from lnre_spark.store.units import Unit, read_units, unit_id, write_units


@dataclass(frozen=True)
class Work:
    """What a run did: how many units (files or dates) it added, counted again and removed."""

    unit: str = "file"
    added: int = 0
    recounted: int = 0
    removed: int = 0
    notes: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.added or self.recounted or self.removed)


def update(
    spark: SparkSession, given: Input, folder: StoreFolder, base: Manifest, run: str
) -> tuple[Manifest, Work]:
    """The manifest to commit, or `base` itself if there is nothing to record."""
    digest = None if unsteady_option(given.options) else given.digest()
    if digest and digest == base.corpus_digest and given.columns([], base.columns) == base.columns:
        return base, Work()
    units = read_units(folder, base)
    known = {unit.name: unit.stamp for unit in units if unit.live}
    plan = make_plan(spark, given, known, folder, base, run)
    gone, again = known.keys() - plan.stamps.keys(), known.keys() & plan.stale
    work = Work(plan.kind, len(plan.stale) - len(again), len(again), len(gone), tuple(plan.notes))
    if base.totals and not work and digest == base.corpus_digest:
        return base, work

    changes = {"corpus_digest": digest, "columns": plan.columns, "keys": plan.keys}
    manifest = dataclasses.replace(base, name=run, corpus=given.name, **changes)  # type: ignore[arg-type]
    if plan.corpus is not None:
        has_dates, has_sources = plan.corpus.has_dates, plan.corpus.has_sources
        manifest = dataclasses.replace(manifest, has_dates=has_dates, has_sources=has_sources)
    if base.totals and not work:
        return manifest, work

    dying = [unit for unit in units if unit.live and (unit.name in gone or unit.name in again)]
    born = _count(spark, plan, folder, f"{run}-counts")
    dead = set(dying)
    units = [unit._replace(live=False) if unit in dead else unit for unit in units] + born
    if not any(unit.live and unit.rows for unit in units):
        raise empty_corpus(given)
    before = folder.read(spark, totals.SCHEMA, base.totals) if base.totals else None
    added = parts.live_cells(spark, folder, born) if any(unit.rows for unit in born) else None
    removed = parts.cells_of(spark, folder, dying)
    folder.write(totals.next_totals(before, added, removed), f"{run}-totals")

    units = _merged(spark, folder, units, f"{run}-merged")
    write_units(folder, units, f"{run}-units.parquet")
    rows: Counter[str] = Counter()
    for unit in units:
        if unit.part:
            rows[unit.part] += unit.rows
    names = {"totals": f"{run}-totals", "units": f"{run}-units.parquet"}
    return dataclasses.replace(manifest, parts=dict(rows), **names), work  # type: ignore[arg-type]


def empty_corpus(given: Input) -> InputError:
    step = "check the path, --text and --where" if given.options.where else "check the path"
    return InputError(f"{given.name} holds no words, so the store stays as it was; {step}")


def _count(spark: SparkSession, plan: Plan, folder: StoreFolder, part: str) -> list[Unit]:
    rows: dict[int, int] = {}
    if plan.corpus is not None and plan.documents is not None:
        folder.write(parts.count_cells(plan.documents, plan.corpus.tokenizer), part)
        rows = _rows_by_unit(folder.read(spark, parts.SCHEMA, part))
    ids = {unit_id(name): name for name in plan.stale}
    if rows.keys() - ids.keys():  # such rows could never be taken out again
        raise InputError(
            "Spark knows the corpus's files by other paths than the driver does; "
            "give the corpus as a table, or by its full URI"
        )
    return [
        Unit(
            unit, name, *plan.stamps[name], part if unit in rows else None, rows.get(unit, 0), True
        )
        for unit, name in ids.items()
    ]


def _rows_by_unit(cells: DataFrame) -> dict[int, int]:
    counted = to_driver(cells.groupBy("unit").count())
    return dict(zip(counted["unit"].to_pylist(), counted["count"].to_pylist(), strict=True))


def _merged(spark: SparkSession, folder: StoreFolder, units: list[Unit], part: str) -> list[Unit]:
    """`units` once small and mostly dead parts are rewritten as one, and dead parts forgotten."""
    if chosen := parts.parts_to_merge(units):
        folder.write(parts.live_cells(spark, folder, [u for u in units if u.part in chosen]), part)
        units = [u._replace(part=part) if u.live and u.part in chosen else u for u in units]
    in_use = {unit.part for unit in units if unit.live and unit.part}
    return [unit for unit in units if unit.live or unit.part in in_use]
