"""Nested random samples of the documents, on which a forecast is checked."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from lnre_spark.corpus.counting import add_up

SAMPLES = (1, 10, 100)  # in percent of the documents


def smallest_sample() -> Column:
    """Of those that hold a document."""
    return F.coalesce(*(F.when(F.col("document_bucket") < size, size) for size in SAMPLES))


def in_each_sample(counts: DataFrame) -> DataFrame:
    """Added-up counts for each `sample`, from partial counts by the smallest one."""
    larger = F.array(*map(F.lit, SAMPLES))
    nested = counts.withColumn("size", F.explode(larger)).where(F.col("size") >= F.col("sample"))
    return add_up(nested.withColumn("sample", F.col("size")), ["sample"])
