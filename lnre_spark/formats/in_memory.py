"""A pandas, Polars or Arrow table. It reaches the engine as Parquet, whose types that can read."""

import functools
import io
from collections.abc import Iterator
from typing import Any, Protocol

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession

from lnre_spark.engine.frames import from_driver, union
from lnre_spark.engine.inputs import lasting_folder
from lnre_spark.errors import InputError
from lnre_spark.formats.parquet_types import readable, spark_schema
from lnre_spark.formats.pieces import Batches

_PART_BYTES = 8 << 20
_MESSAGE_BYTES = 80 << 20  # above what Connect puts into a plan, and below what a task may carry
_MOST_SENT_BYTES = 2 << 30


class InMemory(Protocol):
    """A pandas or Polars DataFrame, or an Arrow table."""

    @property
    def shape(self) -> tuple[int, int]: ...


def as_arrow(value: Any) -> pa.Table:
    kinds = [f"{c.__module__.partition('.')[0]}.{c.__name__}" for c in type(value).__mro__]
    if "pandas.DataFrame" in kinds:
        table = _from_pandas(value)
    elif "polars.DataFrame" in kinds:
        table = value.to_arrow()
    elif "polars.LazyFrame" in kinds:
        table = value.collect().to_arrow()
    elif isinstance(value, pa.Table):
        table = value
    elif isinstance(value, pa.RecordBatch):
        table = pa.Table.from_batches([value])
    else:
        raise InputError(
            f"the corpus is of type {kinds[0].removeprefix('builtins.')}; give a Spark, pandas or "
            "Polars DataFrame or an Arrow table, or give a path to Corpus.read"
        )
    names = [name.lower() for name in table.column_names]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"the table has two columns called {repeated[0]!r}; rename one")
    if not names:
        raise InputError("the table has no columns; give it one called text")
    columns = [c.cast(pa.string()) if pa.types.is_null(c.type) else c for c in table.columns]
    return pa.table(columns, table.column_names)


def written(table: pa.Table) -> str:
    """A folder that holds the table, for an engine on this machine."""
    folder = lasting_folder()
    for number, part in enumerate(_parts(table)):
        with open(f"{folder}/{number:06}.parquet", "wb") as file:
            file.write(part)
    return folder


def sent(spark: SparkSession, table: pa.Table) -> DataFrame:
    """To an engine that need not see this machine's files."""
    messages: list[list[bytes]] = [[]]
    for part in _parts(table):
        if sum(map(len, messages[-1])) > _MESSAGE_BYTES:
            messages.append([])
        messages[-1].append(part)
        if len(messages) * _MESSAGE_BYTES > _MOST_SENT_BYTES:
            raise InputError(
                f"the table is above the limit of {_MOST_SENT_BYTES >> 30} GiB, compressed, for "
                "sending it to a cluster; write it there as Parquet, and use Corpus.read"
            )
    schema = readable(pq.read_schema(io.BytesIO(messages[0][0])))
    frames = (from_driver(spark, pa.table({"part": parts})) for parts in messages)
    parts = union(frames)
    return parts.mapInArrow(functools.partial(_rows, schema), spark_schema(schema))


def _from_pandas(frame: Any) -> pa.Table:
    """An index with a name is a column."""
    columns = [(str(name), values) for name, values in frame.items()]
    for name in frame.index.names:
        if name is not None and name not in frame.columns:
            columns.append((str(name), frame.index.get_level_values(name).to_series()))
    return pa.table([_from_series(values) for _, values in columns], [name for name, _ in columns])


def _from_series(values: Any) -> pa.Array:
    """A column with values of several kinds is text."""
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, ValueError, TypeError, OverflowError):
        texts = [str(value).encode(errors="replace") for value in values]
        return pa.array(texts, pa.large_string(), mask=values.isna().to_numpy())


def _parts(table: pa.Table) -> Iterator[bytes]:
    rows = max(len(table) * _PART_BYTES // max(table.nbytes, 1), 1)
    for start in range(0, max(len(table), 1), rows):
        file = io.BytesIO()
        pq.write_table(
            table.slice(start, rows),
            file,
            coerce_timestamps="us",
            allow_truncated_timestamps=True,
            store_schema=False,  # so that large and dictionary types come back as plain ones
            write_statistics=False,
        )
        yield file.getvalue()


def _rows(schema: pa.Schema, parts: Batches) -> Batches:
    for batch in parts:
        for part in batch.column(0):
            table = pq.ParquetFile(pa.BufferReader(part.as_buffer())).read(use_threads=False)
            yield from table.select(schema.names).cast(schema).to_batches()
