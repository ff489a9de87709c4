"""The OOV curve of a list that the user already has."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import functions as F

from lnre_spark.corpus.counting import is_word
from lnre_spark.corpus.holdout import Holdout
from lnre_spark.engine.frames import from_driver, to_driver
from lnre_spark.errors import InputError, worded
from lnre_spark.vocabulary.intervals import Estimate, ratio


@dataclass(frozen=True, eq=False)
class ListScore:
    """
    Attributes
    ----------
    curve
        `size` and `oov_rate`, for every prefix of the list.
    missed, tokens
        For each bucket of test documents that holds any, in order.
    capitalised
        The list's words that lower-cased text can never match.
    """

    curve: pd.DataFrame
    missed: np.ndarray
    tokens: np.ndarray
    capitalised: int
    test: str

    @property
    def size(self) -> int:
        return len(self.curve)

    @property
    def rate(self) -> Estimate:
        return ratio(self.missed, self.tokens)

    def summary(self) -> dict[str, object]:
        return {"size": self.size, "oov_rate": self.rate.as_dict(), "test": self.test}

    def __str__(self) -> str:
        text = f"The given list of {self.size:,} words misses {self.rate} of {self.test}."
        if self.capitalised:
            text += worded(
                f" {self.capitalised:,} of its words have capitals and cannot match the "
                "lower-cased text; lower-case them, or use --keep-case."
            )
        return text


def score_list(words: pa.Array, holdout: Holdout) -> ListScore:
    """Read the test text once, and look its words up in a ranked list."""
    text = holdout.test_corpus
    ranks = pa.table({"word": words.cast(pa.string()), "rank": np.arange(len(words))})
    counts = text.partial_counts({"bucket": F.col("document_bucket")}, where=holdout.is_test)
    found = counts.where(is_word()).join(from_driver(text.spark, ranks), "word", "left")
    # Each count is added up twice: by its rank, and by its bucket and whether it was missed.
    keys = F.array(F.col("rank"), -1 - 2 * F.col("bucket") - F.col("rank").isNull().cast("long"))
    keyed = found.select(F.explode(keys).alias("key"), "tf").where(F.col("key").isNotNull())
    sums = to_driver(keyed.groupBy("key").agg(F.sum("tf").alias("tf")))
    if len(sums) == 0:
        raise InputError(f"{text.name} holds no words; give a text that does")

    key, tf = sums["key"].to_numpy(), sums["tf"].to_numpy()
    buckets, is_missed = np.divmod(-1 - key[key < 0], 2)
    groups = np.unique(buckets, return_inverse=True)[1]
    tokens, missed = (np.bincount(groups, tf[key < 0] * share) for share in (1, is_missed))
    covered = np.bincount(key[key >= 0], tf[key >= 0], len(words)).cumsum()
    rates = (tokens.sum() - covered) / tokens.sum()
    curve = pd.DataFrame({"size": np.arange(1, len(words) + 1), "oov_rate": rates})
    lowers = text.tokenizer.name == "words" and not text.tokenizer.keep_case
    capitals = pc.sum(pc.not_equal(words, pc.utf8_lower(words))).as_py() if lowers else 0
    return ListScore(curve, missed, tokens, capitals, str(holdout))
