"""Units: the files, or else the dates, whose counts are added and taken away whole."""

import hashlib
from collections.abc import Collection
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from lnre_spark.files.secrets import without_secrets
from lnre_spark.store.folder import StoreFolder
from lnre_spark.store.manifest import Manifest

UNIT = "lnre_unit"  # among a corpus's own columns: the name of a row's unit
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


def only_units(rows: DataFrame, names: Collection[str]) -> DataFrame:
    """The rows whose `UNIT` is one of these."""
    return rows.where(is_among(UNIT, names))


def is_among(expression: str, values: Collection[int] | Collection[str]) -> Column:
    """A list in SQL lets Spark skip a table's files, but a long one takes it long to plan.

    A join would hold the text in memory on Sail, and part the slices of a row from their counts.
    """
    if not values:
        return F.lit(False)
    if len(values) <= MOST_IN_SQL:  # as text, since `isin` calls the JVM for each value
        return F.expr(f"{expression} in ({', '.join(map(_as_sql, values))})")
    index = pd.Index(list(set(values)))

    def is_listed(found: pd.Series) -> pd.Series:
        return pd.Series(index.get_indexer(pd.Index(found)) >= 0)

    return F.pandas_udf(is_listed, "boolean")(F.expr(expression))  # type: ignore[call-overload]


def _as_sql(value: int | str) -> str:
    """No setting changes the meaning of hex digits, as some do that of quotes and `${}`."""
    return f"cast(X'{value.encode().hex()}' as string)" if isinstance(value, str) else f"{value}L"


def read_units(folder: StoreFolder, manifest: Manifest) -> list[Unit]:
    rows = folder.read_table(manifest.units).to_pylist() if manifest.units else []
    if manifest.format == 1:  # the first release kept a URI's secrets
        rows = [row | {"name": without_secrets(row["name"])} for row in rows]
    return [Unit(**row) for row in rows]


def write_units(folder: StoreFolder, units: list[Unit], name: str) -> None:
    folder.write_table(pa.Table.from_pylist([unit._asdict() for unit in units], _SCHEMA), name)
