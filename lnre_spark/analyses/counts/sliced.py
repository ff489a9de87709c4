"""Counts by slice, added up once, and the tables that follow from them."""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.counting import is_word
from lnre_spark.corpus.sizes import day_number
from lnre_spark.corpus.slices import PERIODS, named_slices
from lnre_spark.corpus.spectra import refuse_unsplit_scripts
from lnre_spark.engine.frames import column, to_driver
from lnre_spark.errors import InputError
from lnre_spark.text.tally import Tally

MAX_SLICES = 1_000_000
_AGE, _UNDATED = "document_age", "undated_documents"
_SIZES = ["documents", "tokens", "types", "hapaxes"]
_TAKEN = {"weight", "m", "vm", "vm_documents", "empty_documents", _AGE, _UNDATED, *_SIZES}


@dataclass(frozen=True, eq=False)
class SlicedCounts:
    """`counted` has a row per word or tally and slice. A token of the `newest` date weighs 1."""

    counted: DataFrame
    by: list[str]
    newest: datetime.date | None

    @classmethod
    def of(
        cls, corpus: Corpus, by: Sequence[str], order: int, half_life: float | None
    ) -> SlicedCounts:
        """`half_life` is in days."""
        slices, others = named_slices(
            by, has_dates=corpus.has_dates, has_sources=corpus.has_sources
        )
        names = list(slices)
        if taken := [name for name in names if name.lower() in _TAKEN]:
            raise InputError(
                f"the name {taken[0]!r} is taken by the counts; "
                f"write it as an expression, such as '({taken[0]})'"
            )
        if not PERIODS.keys() >= set(names):  # the calendar bounds the others
            _check_slices(_uncounted(corpus, slices, others))
        newest = _newest_date(corpus) if half_life else None
        sums = [F.sum("tf").alias("tf"), F.sum("df").alias("df")]
        if newest and half_life:
            slices[_AGE] = day_number(newest) - F.unix_date("date")
            weights = F.col("tf") * F.pow(F.lit(0.5), F.col(_AGE) / half_life)
            sums.append(F.coalesce(F.sum(weights), F.lit(0.0)).alias("weight"))
        elif corpus.has_dates and not {"date", *PERIODS}.isdisjoint(names):
            slices[_AGE] = F.when(F.col("date").isNotNull(), 0)
        if _AGE in slices:
            sums.append(_sum_where(_is(Tally.DOCUMENTS) & F.col(_AGE).isNull()).alias(_UNDATED))
        partial = corpus.partial_counts(slices, others=others, order=order)
        counted = partial.groupBy("word", "tally", *map(column, names)).agg(*sums)
        return cls(corpus.scratch.park(counted), names, newest)

    @property
    def _values(self) -> list[str]:
        return [name for name in ("tf", "df", "weight") if name in self.counted.columns]

    def words(self) -> DataFrame:
        return self.counted.where(is_word()).select("word", *self._values, *map(column, self.by))

    def spectra(self) -> DataFrame:
        both = F.array(
            F.struct(F.col("tf").alias("m"), F.lit(1).alias("Vm")),
            F.struct(F.col("df").alias("m"), F.lit(0).alias("Vm")),
        )
        classes = self.words().select(*map(column, self.by), F.inline(both))
        return classes.groupBy(*map(column, self.by), "m").agg(
            F.sum("Vm").alias("Vm"), F.sum(1 - F.col("Vm")).alias("Vm_documents")
        )

    def sizes(self) -> tuple[pd.DataFrame, dict[str, int]]:
        """Each slice's documents, tokens, types and hapaxes; and the corpus's totals."""
        sums = {
            "documents": _sum_where(_is(Tally.DOCUMENTS)),
            "tokens": _sum_where(is_word()),
            "types": F.count("word"),
            "hapaxes": F.count(F.when(is_word() & (F.col("tf") == 1), 1)),
            "empty_documents": _sum_where(_is(Tally.EMPTY_DOCUMENTS)),
            "dropped_tokens": _sum_where(_is(Tally.DROPPED_TOKENS)),
            "unsplit_excess": _sum_where(_is(Tally.UNSPLIT_EXCESS)),
        }
        if _UNDATED in self.counted.columns:
            sums[_UNDATED] = F.coalesce(F.sum(_UNDATED), F.lit(0))
        grouped = self.counted.groupBy(*map(column, self.by))
        table = as_pandas(to_driver(grouped.agg(*(v.alias(n) for n, v in sums.items()))))
        totals = {name: int(table[name].sum()) for name in sums if name not in ("types", "hapaxes")}
        refuse_unsplit_scripts(totals.pop("unsplit_excess"))
        if self.by:
            table = table[table["documents"] > 0].sort_values(self.by, ignore_index=True)
        return table[[*self.by, *_SIZES]], totals

    def top_words(self, count: int) -> tuple[pd.DataFrame, int]:
        """The first `count` words over all slices, and how many there are."""
        sums = [F.sum(name).alias(name) for name in self._values]
        words = self.words().groupBy("word").agg(*sums)
        first = "weight" if "weight" in self._values else "tf"
        # With the same sums in both, Spark shuffles the words once.
        whole = words.agg(*sums, F.count("*").alias("types"))
        top = words.orderBy(F.desc(first), "word").limit(count)
        found = to_driver(top.unionByName(whole, allowMissingColumns=True))
        listed = found.drop(["types"]).drop_null()
        listed = listed.sort_by([(first, "descending"), ("word", "ascending")])
        return listed.to_pandas(), found["types"].drop_null()[0].as_py()


def _uncounted(corpus: Corpus, slices: dict[str, Column], others: Sequence[str] = ()) -> DataFrame:
    """The values of `slices`, without tokenizing any text."""
    if not corpus.has_text:
        return corpus.partial_counts(slices, others=others).select(*map(column, slices))
    return corpus.documents(*others).select(*(value.alias(n) for n, value in slices.items()))


def _check_slices(values: DataFrame) -> None:
    for field in values.schema:
        if isinstance(field.dataType, T.ArrayType | T.MapType | T.StructType):
            raise InputError(
                f"--by {field.name} holds {field.dataType.simpleString()}, not one value a "
                "document; give one of its elements, as in tags[0] or meta.language"
            )
    if values.distinct().count() > MAX_SLICES:
        raise InputError(
            f"--by {','.join(values.columns)} makes over {MAX_SLICES:,} slices; use coarser ones"
        )


def _newest_date(corpus: Corpus) -> datetime.date:
    (newest,) = _uncounted(corpus, {"date": F.col("date")}).agg(F.max("date")).collect()[0]
    if newest is None:
        raise InputError("--half-life needs dates, and there are none; see --date")
    return newest


def as_pandas(table: pa.Table) -> pd.DataFrame:
    """Whole numbers stay whole, although undated slices leave gaps in them."""
    gapped = {field.type for field in table.schema if table[field.name].null_count}
    return table.to_pandas(
        types_mapper=lambda kind: (
            pd.Int64Dtype() if pa.types.is_integer(kind) and kind in gapped else None
        )
    )


def _is(kind: Tally) -> Column:
    return F.col("tally") == kind.value


def _sum_where(condition: Column) -> Column:
    return F.coalesce(F.sum(F.when(condition, F.col("tf"))), F.lit(0))
