"""Small things asked of Spark in a way that works on 3.5, on 4 and through Connect."""

import functools

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema


def quoted(name: str) -> str:
    """A column's name as SQL, whatever dots, spaces or backticks it holds."""
    return "`" + name.replace("`", "``") + "`"


def column(name: str) -> Column:
    return F.col(quoted(name))


def to_driver(frame: DataFrame) -> pa.Table:
    """Collect a small frame."""
    if hasattr(type(frame), "toArrow"):
        return frame.toArrow()
    rows = [row.asDict(recursive=True) for row in frame.collect()]
    return pa.Table.from_pylist(rows, to_arrow_schema(frame.schema))


def from_driver(spark: SparkSession, table: pa.Table) -> DataFrame:
    """Hand a small table to Spark."""
    if hasattr(DataFrame, "toArrow"):
        return spark.createDataFrame(table)
    rows = list(zip(*(values.to_pylist() for values in table.columns), strict=True))
    return spark.createDataFrame(rows, from_arrow_schema(table.schema))


@functools.lru_cache(maxsize=1)
def cores(spark: SparkSession) -> int:
    """How many tasks can run at once, as far as the session tells."""
    try:
        if stated := spark.conf.get("spark.default.parallelism", None):
            return int(stated)
    except Exception:  # serverless refuses to show its settings
        pass
    # A range has one partition per core.
    return spark.range(1 << 16).select(F.spark_partition_id()).distinct().count()
