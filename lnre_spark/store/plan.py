"""What a run must count: the units whose stamps differ from the stored ones."""

import dataclasses
import re
from dataclasses import dataclass, field

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.options import Options
from lnre_spark.engine.frames import to_driver
from lnre_spark.formats.sources import Source
from lnre_spark.store import links
from lnre_spark.store.folder import StoreFolder
from lnre_spark.store.inputs import Input
from lnre_spark.store.manifest import Manifest, generation_of
from lnre_spark.store.parts import union
from lnre_spark.store.units import UNIT, Stamp, among, unit_column, unit_id

_UNSTEADY = re.compile(
    r"\b(current_\w+|localtimestamp|select)\b|\bunix_timestamp\s*\(\s*\)"
    r"|\b(now|curdate|getdate|today|rand|randn|random|uuid|uniform)\s*\(",
    re.IGNORECASE,
)


@dataclass
class Plan:
    kind: str  # of unit: "file" or "date"
    stamps: dict[str, Stamp]  # of every unit that the corpus now has
    stale: list[str]  # the units to count
    corpus: Corpus | None = None  # with their rows
    documents: DataFrame | None = None  # theirs, with a UNIT
    columns: str = ""
    keys: str | None = None
    notes: list[str] = field(default_factory=list)


def unsteady_option(options: Options) -> str | None:
    """The option, if any, whose value can change while the files do not."""
    for name in ("where", "text", "date", "source", "id"):
        unquoted = re.sub(r"'(\\.|[^'\\])*'", "''", getattr(options, name) or "")
        if _UNSTEADY.search(unquoted):
            return f"--{name}"
    return None


def make_plan(
    spark: SparkSession,
    given: Input,
    known: dict[str, Stamp],
    folder: StoreFolder,
    base: Manifest,
    run: str,
) -> Plan:
    options, versions = given.options, given.versions
    if option := unsteady_option(options):
        return _by_date(given, known, f"{option} depends on the day or on other data")
    if options.id and options.dedup:
        return _by_date(given, known, "--id with --dedup can tie any file to any other")
    if versions is None:
        return _by_date(given, known, "Spark does not show this corpus's files")

    new = [name for name in versions if name not in known or known[name].version != versions[name]]
    plan = Plan("file", {name: Stamp(version) for name, version in versions.items()}, new)
    plan.columns = given.columns(new, base.columns)
    if plan.columns != base.columns and len(new) < len(versions):
        plan.stale = list(versions)
        plan.notes.append(
            f"Every file was counted again, as the columns changed from ({base.columns}) "
            f"to ({plan.columns})."
        )
    if versions and (options.id or options.dedup):
        plan.keys = f"{run}-keys"
        folder.write(_keys(spark, given, plan, folder, base, run), plan.keys)
        _follow_links(given, known, plan, folder.read(spark, links.SCHEMA, plan.keys))
    elif plan.stale:
        _read(plan, given.read(plan.stale), options)
    return plan


def _read(plan: Plan, source: Source, options: Options) -> None:
    plan.corpus = Corpus(source, **dataclasses.asdict(options))
    plan.documents = plan.corpus.documents(UNIT)


def _keys(
    spark: SparkSession, given: Input, plan: Plan, folder: StoreFolder, base: Manifest, run: str
) -> DataFrame:
    frames = []
    if plan.stale:
        frames.append(links.keys_of(given.read(plan.stale), given.options, generation_of(run)))
    if base.keys:
        unchanged = map(unit_id, plan.stamps.keys() - plan.stale)
        frames.append(folder.read(spark, links.SCHEMA, base.keys).where(among("unit", unchanged)))
    return union(frames)


def _follow_links(given: Input, known: dict[str, Stamp], plan: Plan, keys: DataFrame) -> None:
    options, shared, new = given.options, links.shared_keys(keys), set(plan.stale)
    digests = links.link_digests(shared, options)
    for name, stamp in plan.stamps.items():
        plan.stamps[name] = stamp._replace(links=digests.get(unit_id(name), ""))
    plan.stale = [n for n, stamp in plan.stamps.items() if n in new or known[n] != stamp]
    if not plan.stale:
        return
    owners = set(map(unit_id, plan.stale))
    needed = owners | links.contributors(shared, owners) if options.id and digests else owners
    files = [name for name in plan.stamps if unit_id(name) in needed]
    source = given.read(files)
    _read(plan, links.owned_by(source, options, shared, owners) if digests else source, options)
    if again := len(files) - len(new):
        cause = "--id joins rows" if options.id else "--dedup finds copies"
        plan.notes.append(f"Unchanged files read again, as {cause} across files: {again:,}.")


def _by_date(given: Input, known: dict[str, Stamp], reason: str) -> Plan:
    corpus = Corpus(given.whole(), **dataclasses.asdict(given.options))
    day = F.coalesce(F.col("date").cast("string"), F.lit("undated"))
    documents = corpus.documents()
    each = "decimal(0) + xxhash64(text, ifnull(source, ''), document_hash)"
    fingerprint = F.expr(f"concat(count(*), ' ', sum({each})) fingerprint")
    found = to_driver(documents.groupBy(day.alias("day")).agg(fingerprint)).to_pylist()
    stamps = {row["day"]: Stamp(row["fingerprint"]) for row in found}
    plan = Plan(
        "date", stamps, [name for name in stamps if known.get(name) != stamps[name]], corpus
    )
    plan.columns = given.columns([], "")
    if plan.stale:
        marked = documents.withColumn(UNIT, unit_column(day))
        plan.documents = marked.where(among(UNIT, map(unit_id, plan.stale)))
    plan.notes.append(
        f"All text was read for a fingerprint of each date, as {reason}; "
        f"dates counted: {len(plan.stale):,} of {len(stamps):,}."
    )
    return plan
