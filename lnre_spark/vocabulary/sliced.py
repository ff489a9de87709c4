"""Counts by slice, added up once, and the tables that follow from them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.counting import is_word
from lnre_spark.corpus.frames import column, to_driver
from lnre_spark.corpus.slices import PERIODS, named_slices
from lnre_spark.corpus.spectra import refuse_unsplit_scripts
from lnre_spark.errors import InputError
from lnre_spark.files.paths import for_spark
from lnre_spark.text.tally import Tally

MAX_SLICES = 1_000_000
_MOST_FOLDERS = 1000
_AGE, _UNDATED = "document_age", "undated_documents"
_SIZES = ["documents", "tokens", "types", "hapaxes"]
_TAKEN = {"weight", "m", "vm", "vm_documents", "empty_documents", _AGE, _UNDATED, *_SIZES}
# Readers guess a folder's type from its name: 007 would come back as 7.
_SURVIVES_AS_FOLDER = re.compile(r"\d{4}-\d\d|(?!(?i:nan|null|inf|infinity)$)[A-Za-z][ -~]{0,60}\w")


@dataclass(frozen=True, eq=False)
class SlicedCounts:
    """`counted` has a row per word or tally and slice."""

    counted: DataFrame
    by: list[str]

    @classmethod
    def of(
        cls, corpus: Corpus, by: Sequence[str], order: int, decay: tuple[int, float] | None
    ) -> SlicedCounts:
        """`decay` is the day at which a token weighs 1, and the half-life in days."""
        slices, others = named_slices(
            by, has_dates=corpus.has_dates, has_sources=corpus.has_sources
        )
        names = list(slices)
        if taken := [name for name in names if name.lower() in _TAKEN]:
            raise InputError(
                f"the name {taken[0]!r} is taken by the counts; "
                f"write it as an expression, such as '({taken[0]})'"
            )
        sums = [F.sum("tf").alias("tf"), F.sum("df").alias("df")]
        if decay:
            slices[_AGE] = decay[0] - F.unix_date("date")
            weights = F.col("tf") * F.pow(F.lit(0.5), F.col(_AGE) / decay[1])
            sums.append(F.coalesce(F.sum(weights), F.lit(0.0)).alias("weight"))
        elif corpus.has_dates and not {"date", *PERIODS}.isdisjoint(names):
            slices[_AGE] = F.when(F.col("date").isNotNull(), 0)
        if _AGE in slices:
            sums.append(_sum_where(_is(Tally.DOCUMENTS) & F.col(_AGE).isNull()).alias(_UNDATED))
        partial = corpus.partial_counts(slices, others=others, order=order)
        counted = partial.groupBy("word", "tally", *map(column, names)).agg(*sums)
        return cls(corpus.scratch.park(counted), names)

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
        rows = to_driver(grouped.agg(*(v.alias(n) for n, v in sums.items())).limit(MAX_SLICES + 1))
        if len(rows) > MAX_SLICES:
            raise InputError(
                f"--by {','.join(self.by)} makes over {MAX_SLICES:,} slices; use coarser ones"
            )
        table = as_pandas(rows)
        totals = {name: int(table[name].sum()) for name in sums if name != "hapaxes"}
        refuse_unsplit_scripts(totals.pop("unsplit_excess"))
        if self.by:
            totals["types"] = self.words().select("word").distinct().count()
            table = table[table["documents"] > 0].sort_values(self.by, ignore_index=True)
        return table[[*self.by, *_SIZES]], totals

    def top_words(self, count: int) -> pd.DataFrame:
        words = self.words().groupBy("word").agg(*(F.sum(n).alias(n) for n in self._values))
        first = "weight" if "weight" in self._values else "tf"
        return to_driver(words.orderBy(F.desc(first), "word").limit(count)).to_pandas()


def write_words(words: DataFrame, slices: pd.DataFrame, path: str) -> None:
    """Partition by the slices whose values read back unchanged, while the folders are few."""
    names: list[str] = []
    for name in slices.columns:
        values = slices[name]
        fits = name in PERIODS or values.dtype.kind == "i"
        fits = fits or all(_SURVIVES_AS_FOLDER.fullmatch(str(value)) for value in values.unique())
        folders = len(slices[[*names, name]].drop_duplicates())
        plain = name.isidentifier() and not name.startswith("_") and values.dtype.kind != "b"
        if fits and plain and values.notna().all() and 0 < folders <= _MOST_FOLDERS:
            names.append(name)
    writer = words.repartition(*names).write.partitionBy(*names) if names else words.write
    writer.parquet(for_spark(path))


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
