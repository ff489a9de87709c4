"""Units: the files, or else the dates, whose counts are added and taken away whole."""

import hashlib
from collections.abc import Collection, Iterable
from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from lnre_spark.engine.frames import from_driver, quoted
from lnre_spark.files.secrets import without_secrets
from lnre_spark.store.folder import StoreFolder
from lnre_spark.store.manifest import Manifest

UNIT = "lnre_unit"  # among a corpus's own columns
MOST_IN_SQL = 10_000
_HEX_DIGITS = 15
_SCHEMA = pa.schema(
    [
        ("unit", pa.int64()),
        ("name", pa.string()),
        ("version", pa.string()),
        ("links", pa.string()),
        ("part", pa.string()),
        ("rows", pa.int64()),
        ("live", pa.bool_()),
        ("tokens", pa.int64()),
    ]
)


class Stamp(NamedTuple):
    """A unit's counts hold for as long as this stays the same."""

    version: str
    links: str = ""  # a digest of the documents that a file shares with others


class Unit(NamedTuple):
    unit: int
    name: str
    version: str
    links: str
    part: str | None  # None if it has no documents
    rows: int
    live: bool  # False once its rows are only waiting for their part to be rewritten
    tokens: int = 0  # format 1 does not tell

    @property
    def stamp(self) -> Stamp:
        return Stamp(self.version, self.links)


def unit_id(name: str) -> int:
    return int(hashlib.sha256(name.encode()).hexdigest()[:_HEX_DIGITS], 16)


def unit_column(name: Column) -> Column:
    """`unit_id` on Spark."""
    return F.conv(F.substring(F.sha2(name, 256), 1, _HEX_DIGITS), 16, 10).cast("long")


def only_units(frame: DataFrame, column: str, units: Iterable[int]) -> DataFrame:
    """The rows whose `column` is one of `units`."""
    marked, is_among = among(frame, column, set(units))
    return marked.where(is_among).select(*map(quoted, frame.columns))


def among(frame: DataFrame, column: str, units: Collection[int]) -> tuple[DataFrame, Column]:
    """`frame`, perhaps with one more column, and the condition that `column` is one of `units`.

    A list in SQL lets Spark skip whole files, but a long one takes it long to plan.
    """
    if len(units) <= MOST_IN_SQL:
        listed = ", ".join(f"{unit}L" for unit in units)  # `isin` calls the JVM for each value
        return frame, F.expr(f"{column} in ({listed})" if listed else "false")
    table = pa.table({"lnre_listed": pa.array(sorted(units), pa.int64())})
    wanted = F.broadcast(from_driver(frame.sparkSession, table))
    joined = frame.join(wanted, F.col(column) == F.col("lnre_listed"), "left")
    return joined, F.col("lnre_listed").isNotNull()


def read_units(folder: StoreFolder, manifest: Manifest) -> list[Unit]:
    rows = folder.read_table(manifest.units).to_pylist() if manifest.units else []
    if manifest.format == 1:  # the first release kept a URI's secrets
        rows = [row | {"name": without_secrets(row["name"])} for row in rows]
    return [Unit(**row) for row in rows]


def write_units(folder: StoreFolder, units: list[Unit], name: str) -> None:
    folder.write_table(pa.Table.from_pylist([unit._asdict() for unit in units], _SCHEMA), name)
