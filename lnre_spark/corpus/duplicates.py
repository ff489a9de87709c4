"""Exact copies, found by their fingerprints while the words are counted."""

import numpy as np
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from lnre_spark.corpus.documents import is_blank
from lnre_spark.corpus.partial import FINGERPRINT
from lnre_spark.text.ngrams.grams import Grams


def fingerprints(documents: DataFrame) -> list[Column]:
    """128 bits of hashes of the text; null where it is blank."""
    hashes = F.xxhash64("text"), F.xxhash64(F.lit(1), "text")
    filled = ~is_blank(documents)
    return [
        F.when(filled, each).alias(name) for each, name in zip(hashes, FINGERPRINT, strict=True)
    ]


def repeats(prints: Grams) -> Grams:
    """Each fingerprint that is there more than once, with its `surplus` of copies."""
    ordered = np.sort(prints["high"])
    suspects = prints.where(np.isin(prints["high"], ordered[1:][ordered[1:] == ordered[:-1]]))
    order = np.lexsort((suspects["low"], suspects["high"]))
    high, low = suspects["high"][order], suspects["low"][order]
    is_first = np.ones(len(high), bool)
    is_first[1:] = (high[1:] != high[:-1]) | (low[1:] != low[:-1])
    surplus = np.diff(np.flatnonzero(is_first), append=len(high)) - 1
    return Grams.of_numbers(high=high[is_first], low=low[is_first], surplus=surplus).where(
        surplus > 0
    )
