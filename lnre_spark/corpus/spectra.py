"""From counts on Spark to spectra on the driver."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from lnre_spark.corpus.counting import is_word
from lnre_spark.engine.frames import column, to_driver
from lnre_spark.errors import InputError
from lnre_spark.stats.frequency.spectra import CODE, HAPAX_BUCKETS, JOINT_DF, Spectra
from lnre_spark.text.slices import Slices
from lnre_spark.text.tally import Tally

_COLUMNS = ("tally", "tf", "df", "bucket", "types")


def spectra_of(counts: DataFrame, order: int = 1) -> Spectra:
    """The spectra of added-up counts."""
    return _spectra(to_driver(_classes(counts, ())), order)


def spectra_by(
    counts: DataFrame, by: Sequence[str], order: int = 1
) -> dict[tuple[Any, ...], Spectra]:
    """The spectra of each slice of added-up counts, keyed by its values of `by`."""
    table = to_driver(_classes(counts, by)).combine_chunks()
    if len(table) == 0:
        return {}
    slices = Slices(by)
    ids = slices.ids(table.to_batches()[0])
    rows = np.split(np.argsort(ids, kind="stable"), np.cumsum(np.bincount(ids))[:-1])
    parts = [table.take(each) for each in rows]
    refuse_unsplit_scripts(_tally(table, Tally.UNSPLIT_EXCESS))
    return {
        tuple(part.column(name)[0].as_py() for name in by): _spectra(part, order, whole=False)
        for part in parts
    }


def refuse_unsplit_scripts(excess: int) -> None:
    if excess > 0:
        raise InputError(
            "most of this text is Thai, Lao, Khmer or Burmese, which cannot be split into words "
            "without a dictionary; give --text an array of ready tokens, or text with spaces "
            "between its words and --tokenizer whitespace"
        )


def _classes(counts: DataFrame, by: Sequence[str]) -> DataFrame:
    """The table that `Spectra.from_classes` takes, and the tallies."""
    tf, df, zero = F.col("tf"), F.col("df"), F.lit(0).cast("long")

    def pair(tf: Column, df: Column) -> Column:
        return F.struct(tf.alias("tf"), df.alias("df"))

    pairs = F.when(df <= JOINT_DF, F.array(pair(tf, df))).otherwise(
        F.array(pair(tf, zero), pair(zero, df))
    )
    # Codes have a second range of buckets. Looking for a digit first spares most words the rest.
    is_code = F.col("word").rlike("[0-9]") & F.col("word").rlike(CODE)
    of_hapax = F.pmod("witness", F.lit(HAPAX_BUCKETS)) + F.when(is_code, HAPAX_BUCKETS).otherwise(0)
    bucket = F.when(is_word() & (df == 1), of_hapax).otherwise(-1)
    return (
        counts.select("tally", bucket.alias("bucket"), *map(column, by), F.inline(pairs))
        .groupBy("tally", "tf", "df", "bucket", *map(column, by))
        .agg(F.count("*").alias("types"))
    )


def _tally(classes: pa.Table, kind: Tally) -> int:
    tally, tf, types = (classes.column(name).to_numpy() for name in ("tally", "tf", "types"))
    return int((tf * types)[tally == kind].sum())


def _spectra(classes: pa.Table, order: int, whole: bool = True) -> Spectra:
    if whole:
        refuse_unsplit_scripts(_tally(classes, Tally.UNSPLIT_EXCESS))
    tally, *columns = (classes.column(name).to_numpy() for name in _COLUMNS)
    tf, df, bucket, types = (values[tally == Tally.WORD] for values in columns)
    return Spectra.from_classes(
        tf,
        df,
        bucket,
        types,
        coded_hapaxes=types[bucket >= HAPAX_BUCKETS].sum() * (order == 1),
        documents=_tally(classes, Tally.DOCUMENTS),
        empty_documents=_tally(classes, Tally.EMPTY_DOCUMENTS),
        dropped_tokens=_tally(classes, Tally.DROPPED_TOKENS),
        order=order,
    )
