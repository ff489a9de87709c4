"""How much text there is on each day, in each source and in each bucket of documents."""

from __future__ import annotations

import datetime

import pandas as pd
from pyspark.sql import Column
from pyspark.sql import functions as F

from lnre_spark.corpus.corpus import Corpus

NO_DAY = -(1 << 30)  # the day of an undated document: before all others
_EPOCH = datetime.date(1970, 1, 1)


def day_number(date: datetime.date) -> int:
    return (date - _EPOCH).days


def to_date(day: float) -> datetime.date:
    return _EPOCH + datetime.timedelta(int(day))


def day_column() -> Column:
    return F.coalesce(F.unix_date("date"), F.lit(NO_DAY))


def sizes_of(corpus: Corpus, **more: Column) -> pd.DataFrame:
    """The `tokens` and non-empty `documents` of each `day`, `bucket` and value of `more`."""
    by = {"day": day_column(), "bucket": F.col("document_bucket"), **more}
    return corpus.sizes(by).select([*by, "tokens", "documents"]).to_pandas()
