"""Draw a pool of documents on Spark. Its size is set by the experiment, not by the corpus."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyspark.sql import functions as F

from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.frames import to_driver
from lnre_spark.corpus.sizes import day_column
from lnre_spark.evaluation.pool import NUMBERS, Pool, encode_blocks, pool_of

_STEPS = 1 << 40


def draw_pool(corpus: Corpus, share: float, *, seed: int, order: int) -> Pool:
    """A random `share` of the documents, tokenized in one pass."""
    tokenizer = corpus.tokenizer

    def encode(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return encode_blocks(batches, tokenizer, order)

    documents = corpus.documents().select("text", "document_hash", day_column().alias("day"))
    if share < 1:
        draw = F.pmod(F.xxhash64("document_hash", F.lit(seed)), F.lit(_STEPS))
        documents = documents.where(draw < int(share * _STEPS))
    schema = ", ".join(["words array<string>", *(f"{name} binary" for name in NUMBERS)])
    return pool_of(to_driver(documents.mapInArrow(encode, schema)), order)
