"""What the last change did to the vocabulary, from the running totals alone."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from lnre_spark.corpus.counting import is_word
from lnre_spark.engine.frames import from_driver, to_driver
from lnre_spark.store.parts import union

LISTED = 1000
SIGNIFICANT_G2 = 15.13  # p < 0.0001 for one word


@dataclass(frozen=True)
class Sizes:
    tokens: int
    types: int
    tokens_before: int
    new_tokens: int
    new_types: int
    lost_types: int
    oov_tokens: int | None = None  # in the new text; None without a word list

    @property
    def oov_rate(self) -> float | None:
        if self.oov_tokens is None or not self.new_tokens:
            return None
        return self.oov_tokens / self.new_tokens


def sizes_of_change(totals: DataFrame, vocabulary: pa.Array | None) -> Sizes:
    sums = {
        "tokens": "sum(tf)",
        "types": "count_if(tf > 0)",
        "tokens_before": "sum(tf_before)",
        "new_tokens": "sum(tf_new)",
        "new_types": "count_if(tf_before = 0)",
        "lost_types": "count_if(tf = 0)",
    }
    words = totals.where(is_word())
    if vocabulary is not None:
        listed = from_driver(
            totals.sparkSession, pa.table({"listed": vocabulary.cast(pa.string())})
        )
        known = (F.col("tf_new") > 0) & (F.col("word") == F.col("listed"))
        words = words.join(listed, known, "left")
        sums["oov_tokens"] = "sum(if(listed is null, tf_new, 0))"
    found = words.selectExpr(*(f"ifnull({sql}, 0) {name}" for name, sql in sums.items()))
    return Sizes(**found.collect()[0].asDict())


def changed_words(totals: DataFrame, sizes: Sizes) -> pd.DataFrame:
    r"""The most frequent new words, and those whose rate in the new text differs most.

    Returns
    -------
    `change` (new, rising or falling), `word`, `tf_before`, `tf_new`, `per_million_before`,
    `per_million_new` and `G2`: at most `LISTED` rows of each kind, the strongest first.

    Notes
    -----
    .. math:: G^2 = 2 \sum_{t \in \{before, new\}} f_t \ln \frac{f_t / N_t}{\sum f / \sum N}
    """
    before, new = sizes.tokens_before, sizes.new_tokens
    names = ["change", "word", "tf_before", "tf_new", "per_million_before", "per_million_new", "G2"]
    if not (before and new):
        return pd.DataFrame(columns=names)
    pooled = f"((tf_before + tf_new) / {before + new}D)"
    terms = (
        f"if({tf} > 0, {tf} * ln({tf} / {size}D / {pooled}), 0)"
        for tf, size in (("tf_before", before), ("tf_new", new))
    )
    words = totals.where(is_word()).selectExpr(
        *names[1:4],
        f"tf_before / {before / 1e6}D per_million_before",
        f"tf_new / {new / 1e6}D per_million_new",
        f"2 * ({' + '.join(terms)}) G2",
    )
    moved = f"tf_before > 0 and G2 > {SIGNIFICANT_G2} and per_million_new {{}} per_million_before"
    kinds = {
        "new": ("tf_before = 0", "tf_new"),
        "rising": ("tf_new > 0 and " + moved.format(">"), "G2"),
        "falling": (moved.format("<"), "G2"),
    }
    lists = union(
        words.where(condition)
        .orderBy(F.desc(strength), "word")
        .limit(LISTED)
        .withColumns({"change": F.lit(kind), "kind": F.lit(rank), "weakness": -F.col(strength)})
        for rank, (kind, (condition, strength)) in enumerate(kinds.items())
    )
    found = to_driver(lists).to_pandas().sort_values(["kind", "weakness", "word"])
    return found[names].reset_index(drop=True)
