"""Write the files of a store's next generation. Nothing here commits."""

import dataclasses
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from lnre_spark.corpus.counts import Summary
from lnre_spark.corpus.partial import COUNTS
from lnre_spark.engine.blocks import Tables, only
from lnre_spark.engine.frames import to_driver
from lnre_spark.engine.partitions import Partitions
from lnre_spark.engine.session import runs_on_this_machine
from lnre_spark.errors import InputError
from lnre_spark.files.paths import is_uri
from lnre_spark.store import format_1, sums
from lnre_spark.store.changes import WithNewText
from lnre_spark.store.counting import count_part
from lnre_spark.store.folder import StoreFolder
from lnre_spark.store.history import Change, read_history
from lnre_spark.store.inputs import Input
from lnre_spark.store.manifest import FORMAT, Manifest, current_rules
from lnre_spark.store.merging import merge
from lnre_spark.store.new_text import new_text
from lnre_spark.store.parts import StoredSlices
from lnre_spark.store.slice_counts import ONLY_SLICES
from lnre_spark.store.stale import StaleText, find_stale, unsteady_option
from lnre_spark.store.units import Unit, read_units, unit_id, write_units

_FILES_FOR_ONE_TASK = 16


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


class Update(NamedTuple):
    """
    Attributes
    ----------
    manifest
        The base itself if there is nothing to record. With a `change` it still lacks its `totals`.
    change, summaries
        None if the sums were not written again.
    """

    manifest: Manifest
    work: Work
    change: Change | None = None
    summaries: Tables | None = None


def update(
    spark: SparkSession,
    given: Input,
    folder: StoreFolder,
    base: Manifest,
    run: str,
    wanted: Mapping[str, Summary],
) -> Update:
    """The summaries that are `wanted` are taken while the counts are added up."""
    rules = current_rules(given.options)
    digest = None if unsteady_option(given.options) else given.digest()
    is_sound = base.rules == rules and sums.are_usable(base)
    has_same_files = digest is not None and digest == base.corpus_digest
    if is_sound and has_same_files and given.columns([], base.columns) == base.columns:
        return Update(base, Work())

    units = read_units(folder, base)
    known = {unit.name: unit.stamp for unit in units if unit.live}
    stale = find_stale(spark, given, known, folder, base, run)
    gone, again = known.keys() - stale.stamps.keys(), known.keys() & stale.names
    added = len(stale.names) - len(again)
    work = Work(stale.kind, added, len(again), len(gone), tuple(stale.notes))
    if is_sound and not work and digest == base.corpus_digest:
        return Update(base, work)

    fields: dict[str, Any] = {"format": FORMAT, "name": run, "rules": rules, "keys": stale.keys}
    fields |= {"corpus": given.name, "corpus_digest": digest, "columns": stale.columns}
    fields |= stale.facts()
    manifest = dataclasses.replace(base, **fields)
    if is_sound and not work:
        return Update(manifest, work)

    leaving = [unit for unit in units if unit.live and (unit.name in gone or unit.name in again)]
    coming = _count(spark, stale, folder, f"{run}-counts")
    following = _NextGeneration(spark, folder, base, units, leaving, coming, stale.is_recount)
    if not sum(unit.tokens for unit in following.staying() + coming):
        hint = "check the path, --text and --where" if given.options.where else "check the path"
        raise InputError(f"{given.name} holds no words, so the store stays as it was; {hint}")
    manifest, change, summaries = following.add_up(manifest, wanted)
    return Update(following.with_units(manifest), work, change, summaries)


def _count(spark: SparkSession, stale: StaleText, folder: StoreFolder, part: str) -> list[Unit]:
    """The stale units, by what the part that is written for them turns out to hold."""
    found: dict[int, dict[str, int]] = {}
    if stale.corpus is not None and stale.documents is not None:
        with_ids = stale.corpus.options.id is not None
        folder.write_blocks(
            count_part(stale.documents, stale.corpus.tokenizer, with_ids=with_ids), part
        )
        found = _sizes_by_unit(spark, folder, part)
        written = sum(sizes["documents"] for sizes in found.values())
        stale.corpus.check_rows(written if stale.has_all_rows else None)
        if _may_lose_files(spark, folder) and stale.is_steady and not stale.footers_tell_documents:
            folder.check_written(stale.documents.count(), written, "documents")
    names = {unit_id(name): name for name in stale.names}
    if found.keys() - names.keys():  # such rows could never be taken out again
        raise InputError(
            "Spark knows the corpus's files by other paths than the driver does; "
            "give the corpus as a table, or by its full URI"
        )
    units = []
    for number, name in names.items():
        unit = Unit(number, name, *stale.stamps[name], part=None, rows=0, live=True)
        if sizes := found.get(number):
            unit = unit._replace(part=part, rows=sizes["rows"], tokens=sizes["tokens"])
        units.append(unit)
    return units


def _may_lose_files(spark: SparkSession, folder: StoreFolder) -> bool:
    """An executor that joined after the folder was tried may have written to its own disk."""
    return not runs_on_this_machine(spark) and not is_uri(folder.location)


def _sizes_by_unit(spark: SparkSession, folder: StoreFolder, part: str) -> dict[int, Any]:
    wanted = "sum(rows) rows", "sum(tokens) tokens", "sum(documents + empty_documents) documents"
    slices = StoredSlices.named(spark, folder, part, ONLY_SLICES).frame
    if len(folder.data_files(part)) <= _FILES_FOR_ONE_TASK:
        slices = slices.coalesce(1)  # which needs no shuffle
    sizes = slices.groupBy("unit").agg(*map(F.expr, wanted))
    return {row["unit"]: row for row in to_driver(sizes).to_pylist()}


@dataclass(frozen=True)
class _NextGeneration:
    """From the `units` of `base` to the next generation's.

    In a recount all units leave, as they were read under other rules or with other columns.
    """

    spark: SparkSession
    folder: StoreFolder
    base: Manifest
    units: list[Unit]
    leaving: list[Unit]
    coming: list[Unit]
    is_recount: bool

    def staying(self) -> list[Unit]:
        leaving = set(self.leaving)
        return [unit for unit in self.units if unit.live and unit not in leaving]

    def add_up(
        self, manifest: Manifest, wanted: Mapping[str, Summary]
    ) -> tuple[Manifest, Change, Tables]:
        """Write the sums and, if there is new text, that and the changes that it brought."""
        run, live = manifest.name, self.staying() + self.coming
        tokens = sum(unit.tokens for unit in live)
        partitions = sums.partitions_for(sum(unit.rows for unit in live), self.base)
        new_part, new_tokens = self._new_text(f"{run}-new")
        tokens_before = sum(unit.tokens for unit in self.units if unit.live)
        if self.is_recount:
            tokens_before = tokens - new_tokens

        terms = self._terms(partitions)
        new_table = sums.NEW_TEXT
        if new_part == f"{run}-counts":  # then nothing went, and the whole change is new
            new_table = sums.CHANGE
        elif new_part:
            new = StoredSlices.named(self.spark, self.folder, new_part)
            terms.append(only(sums.terms(new, partitions, new_table), new_table))
        # Of a recount, the gain is the new text alone: the rest is as if it had been there before.
        gain = new_table if self.is_recount else sums.CHANGE
        comparison = sums.Comparison(WithNewText(tokens_before, new_tokens), gain, new_table)
        sizes, found = sums.write(self.folder, f"{run}-sums", terms, partitions, comparison, wanted)
        self.folder.check_written(tokens, sizes.tokens, "tokens")
        if not sizes.changed_types:  # text can also move between slices that then merge
            new_tokens = 0

        fields: dict[str, Any] = {"sums": f"{run}-sums", "sums_partitions": partitions.count}
        fields |= {"sums_layout": sums.layout(), "totals": None}
        if new_tokens:
            self.folder.write_table(comparison.texts.table(found), f"{run}-changes.parquet")
            fields |= {"changes": f"{run}-changes.parquet", "new_text": new_part}
            fields |= {"new_text_rules": manifest.rules, "oov": None, "own_lists": []}
        elif self.base.format == 1:
            fields |= self._last_change_of_format_1(run)
        grew = tokens > tokens_before and not self.is_recount
        change = Change(tokens, sizes.types, new_tokens, sizes.new_types, sizes.lost_types, grew)
        return dataclasses.replace(manifest, **fields), change, found

    def with_units(self, manifest: Manifest) -> Manifest:
        """Merge parts where that is due, and write the units."""
        run, leaving = manifest.name, set(self.leaving)
        units = [unit._replace(live=False) if unit in leaving else unit for unit in self.units]
        units = merge(self.spark, self.folder, units + self.coming, f"{run}-merged")
        if moved := [unit for unit in units if unit.part == f"{run}-merged"]:
            found = _sizes_by_unit(self.spark, self.folder, f"{run}-merged")
            counted = sum(unit.tokens for unit in moved)
            written = sum(sizes["tokens"] for sizes in found.values())
            self.folder.check_written(counted, written, "tokens")
        write_units(self.folder, units, f"{run}-units.parquet")
        rows: Counter[str] = Counter()
        for unit in units:
            if unit.part:
                rows[unit.part] += unit.rows
        return dataclasses.replace(manifest, parts=dict(rows), units=f"{run}-units.parquet")

    def _new_text(self, name: str) -> tuple[str | None, int]:
        """The part that holds it, which is `name` if one has to be written, and its tokens."""
        coming, leaving = self.coming, self.leaving
        if self.is_recount:
            same = {(u.name, u.stamp) for u in coming} & {(u.name, u.stamp) for u in leaving}
            coming = [unit for unit in coming if (unit.name, unit.stamp) not in same]
            leaving = [unit for unit in leaving if (unit.name, unit.stamp) not in same]
        tokens = sum(unit.tokens for unit in coming)
        if not tokens:
            return None, 0
        went = self._stored(leaving)
        if went is None and coming == self.coming:
            return next(unit.part for unit in coming if unit.part), tokens

        came = StoredSlices.of_units(self.spark, self.folder, coming, self.coming)
        assert came is not None
        if went is None:
            self.folder.write_blocks(came.rewritten(), name)
            return name, tokens
        partitions = Partitions.holding(2 * sum(unit.rows for unit in coming + leaving))
        self.folder.write_blocks(new_text(came, went, partitions, self.is_recount), name)
        found = _sizes_by_unit(self.spark, self.folder, name)
        tokens = sum(sizes["tokens"] for sizes in found.values())
        return name if tokens else None, tokens

    def _terms(self, partitions: Partitions) -> list[DataFrame]:
        spark, folder, base = self.spark, self.folder, self.base
        frames = []
        if came := StoredSlices.of_units(spark, folder, self.coming, self.coming):
            frames.append(sums.terms(came, partitions, sums.CHANGE))
        if self.is_recount:
            return frames

        if went := self._stored(self.leaving):
            frames.append(sums.terms(went, partitions, sums.CHANGE, sign=-1))
        if base.sums and sums.are_usable(base) and base.sums_partitions == partitions.count:
            frames.append(sums.read(spark, folder, base.sums))
        elif before := self._stored([unit for unit in self.units if unit.live]):
            frames.append(sums.terms(before, partitions, COUNTS))
        return frames

    def _stored(self, chosen: Sequence[Unit]) -> StoredSlices | None:
        kind = format_1.StoredRows if self.base.format == 1 else StoredSlices
        return kind.of_units(self.spark, self.folder, chosen, self.units)

    def _last_change_of_format_1(self, run: str) -> dict[str, Any]:
        """The manifest's fields for the new text that the old totals tell of, if they do."""
        words = format_1.last_change(self.spark, self.folder, self.base)
        comparison = WithNewText(*words.agg(F.sum("tf_before"), F.sum("tf_new")).collect()[0])
        if not comparison.new_tokens:
            return {}
        self.folder.write_blocks(format_1.new_text(words).rewritten(), f"{run}-earlier")
        self.folder.write_table(comparison.of_rows(words), f"{run}-changes.parquet")
        fields = {"new_text": f"{run}-earlier", "changes": f"{run}-changes.parquet"}
        rate = read_history(self.folder, self.base)["oov_rate"][-1].as_py()
        oov = None if rate is None else {"list": None, "rate": rate}
        return fields | {"new_text_rules": self.base.rules, "oov": oov}
