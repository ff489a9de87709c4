"""How much text there is on each day, in each source and in each bucket of documents."""

from __future__ import annotations

import datetime
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.documents import with_buckets
from lnre_spark.engine.frames import to_driver
from lnre_spark.text.tally import Tally

NO_DAY = -(1 << 30)  # the day of an undated document: before all others
_EPOCH = datetime.date(1970, 1, 1)


def day_number(date: datetime.date) -> int:
    return (date - _EPOCH).days


def to_date(day: float) -> datetime.date:
    return _EPOCH + datetime.timedelta(int(day))


def day_column() -> Column:
    return F.coalesce(F.unix_date("date"), F.lit(NO_DAY))


def sizes_of(corpus: Corpus) -> pd.DataFrame:
    """The `tokens` and non-empty `documents` of each `day` and `bucket`, from one pass."""
    return to_driver(add_up_sizes(size_rows(corpus), "day", "bucket")).to_pandas()


def add_up_sizes(rows: DataFrame, *by: str) -> DataFrame:
    return rows.groupBy(*by).agg(*(F.sum(name).alias(name) for name in ("tokens", "documents")))


def size_rows(corpus: Corpus) -> DataFrame:
    """`day`, `bucket`, `source`, and `tokens` and `documents` to be added up."""
    keys = {"day": day_column(), "bucket": F.col("document_bucket"), "source": F.col("source")}
    if not corpus.has_text:
        tallies = {"tokens": Tally.WORD, "documents": Tally.DOCUMENTS}
        numbers = (
            F.when(F.col("tally") == kind.value, F.col("tf")).otherwise(0).alias(name)
            for name, kind in tallies.items()
        )
        return corpus.partial_counts(keys).select(*keys, *numbers)
    tokenizer = corpus.tokenizer

    # Several times faster than adding up counts, as no word leaves the task.
    def measure(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        from lnre_spark.text.counting import MEMORY_BOUND
        from lnre_spark.text.encoder import Encoder, pieces

        encoder = Encoder(tokenizer)
        for piece in (piece for batch in batches for piece in pieces(batch)):
            tokens = np.diff(encoder.encode(piece.column("text")).documents).astype(np.int64)
            sizes = [*piece.columns[1:], tokens, np.sign(tokens)]
            yield pa.record_batch(sizes, [*piece.schema.names[1:], "tokens", "documents"])
            if encoder.lexicon.nbytes > MEMORY_BOUND:
                encoder.reset()

    keyed = (value.alias(name) for name, value in keys.items())
    texts = with_buckets(corpus.documents()).select("text", *keyed)
    return texts.mapInArrow(
        measure, "day int, bucket int, source string, tokens long, documents long"
    )
