"""Draw a pool of documents on Spark. Its size is set by the experiment, not by the corpus."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import pyarrow as pa
from pyspark.sql import functions as F

from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.sizes import day_column
from lnre_spark.engine.frames import to_driver
from lnre_spark.evaluation.pool import NUMBERS, Pool, encode_blocks, pool_of

_STEPS = 1 << 40
_MOST_TOKENS_PER_BYTE = 10  # twenty times what compressed text holds


def is_far_below(corpus: Corpus, tokens: float) -> bool:
    """Whether the size of its files shows, without a count, that a corpus has fewer `tokens`."""
    listing = corpus.origin.listing
    size = sum(file.size for file in listing.files) if listing else 0
    return 0 < size * _MOST_TOKENS_PER_BYTE < tokens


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
