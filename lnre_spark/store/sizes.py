"""What a part turns out to hold, read back from its files."""

from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from lnre_spark.engine.frames import to_driver
from lnre_spark.store.folder import StoreFolder
from lnre_spark.store.slice_counts import ONLY_SLICES


class Size(NamedTuple):
    rows: int
    tokens: int
    documents: int
    empty_documents: int


_FIELDS = ("unit", *Size._fields)


def sizes_by_unit(spark: SparkSession, folder: StoreFolder, part: str) -> dict[int, Size]:
    sums = _on_the_driver(folder, part) if folder.is_small(part) else _on_spark(spark, folder, part)
    return {row["unit"]: Size(*(row[f"{name}_sum"] for name in Size._fields)) for row in sums}


def _on_spark(spark: SparkSession, folder: StoreFolder, part: str) -> list[dict[str, int]]:
    slices = folder.read(spark, ONLY_SLICES, part).selectExpr("inline(slices)")
    sums = (F.sum(name).alias(f"{name}_sum") for name in Size._fields)
    return to_driver(slices.groupBy("unit").agg(*sums)).to_pylist()


def _on_the_driver(folder: StoreFolder, part: str) -> list[dict[str, int]]:
    rows = folder.read_fields(part, _FIELDS)
    slices = [pa.RecordBatch.from_struct_array(batch["slices"].flatten()) for batch in rows]
    if not slices:
        return []
    units = pa.Table.from_batches(slices).group_by("unit", use_threads=False)
    return units.aggregate([(name, "sum") for name in Size._fields]).to_pylist()
