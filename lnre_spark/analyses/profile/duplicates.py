"""Exact copies. Hashes find the suspects while the words are counted, and their texts decide."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import functions as F

from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.counts import Counts, Parts, Summary
from lnre_spark.corpus.documents import numbered_copies
from lnre_spark.corpus.partial import TEXT_HASHES, Counter
from lnre_spark.engine.summaries import added_up
from lnre_spark.stats.frequency.spectra import Spectra
from lnre_spark.text.counting.rules import Rules
from lnre_spark.text.tables.grams import Grams

_MOST_BROADCAST = 1_000_000


def only_repeats(name: str, table: Grams) -> Grams:
    """Of the `TEXT_HASHES`, those that are there more than once. Other tables stay."""
    if name != TEXT_HASHES:
        return table
    ordered = np.sort(table["hash"])
    return Grams.of_numbers(hash=np.unique(ordered[1:][ordered[1:] == ordered[:-1]]))


def _count_repeats(repeats: Grams) -> Grams:
    return Grams.of_numbers(repeats=np.array([len(repeats)]))


REPEATS = Summary(TEXT_HASHES, _count_repeats, added_up())


def without_copies(corpus: Corpus, counts: Counts, repeats: int) -> Spectra:
    """From kept `counts` with `only_repeats`. Of the text, only the copies are counted."""

    def as_rows(parts: Parts) -> Iterator[pa.RecordBatch]:
        return (pa.record_batch([table["hash"]], ["text_hash"]) for *_, table in parts)

    repeated = counts.map(as_rows, "text_hash long", TEXT_HASHES)
    if repeats <= _MOST_BROADCAST:  # then no other text is shuffled
        repeated = F.broadcast(repeated)
    documents = corpus.documents()
    documents = documents.select("text", "document_hash", F.xxhash64("text").alias("text_hash"))
    suspects = documents.join(repeated, "text_hash", "semi")
    copies = numbered_copies(suspects, [F.col("document_hash")]).where("document_copy > 1")
    counter = Counter(Rules(corpus.tokenizer, 1), counts.partitions)
    return counts.minus(Counts(counter.over(copies), counts.partitions)).spectra()
