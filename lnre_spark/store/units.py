"""Units: the files, or else the dates, whose counts are added and taken away whole."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import Column
from pyspark.sql import functions as F

from lnre_spark.store.folder import StoreFolder
from lnre_spark.store.manifest import Manifest

UNIT = "lnre_unit"  # among a corpus's own columns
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
    part: str | None  # None if it has no rows of counts
    rows: int
    live: bool  # False once its rows are only waiting for their part to be rewritten

    @property
    def stamp(self) -> Stamp:
        return Stamp(self.version, self.links)


def unit_id(name: str) -> int:
    return int(hashlib.sha256(name.encode()).hexdigest()[:_HEX_DIGITS], 16)


def unit_column(name: Column) -> Column:
    """`unit_id` on Spark."""
    return F.conv(F.substring(F.sha2(name, 256), 1, _HEX_DIGITS), 16, 10).cast("long")


def among(column: str, units: Iterable[int]) -> Column:
    """As SQL, because `isin` makes a call to the JVM for each value."""
    listed = ", ".join(f"{unit}L" for unit in units)
    return F.expr(f"{column} in ({listed})" if listed else "false")


def read_units(folder: StoreFolder, manifest: Manifest) -> list[Unit]:
    rows = folder.read_table(manifest.units).to_pylist() if manifest.units else []
    return [Unit(**row) for row in rows]


def write_units(folder: StoreFolder, units: list[Unit], name: str) -> None:
    folder.write_table(pa.Table.from_pylist([unit._asdict() for unit in units], _SCHEMA), name)
