"""What a corpus would be without its exact copies."""

from collections.abc import Iterator

import pyarrow as pa
from pyspark.sql import functions as F

from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.counts import Counts, Parts, Summary
from lnre_spark.corpus.documents import numbered_copies
from lnre_spark.corpus.duplicates import fingerprints, repeats
from lnre_spark.corpus.partial import FINGERPRINT, FINGERPRINTS, Counter
from lnre_spark.stats.frequency.spectra import Spectra
from lnre_spark.text.ngrams.grams import Grams
from lnre_spark.text.ngrams.rules import Rules

_MOST_BROADCAST = 1_000_000


def only_repeats(name: str, table: Grams) -> Grams:
    return repeats(table) if name == FINGERPRINTS else table


def _total_surplus(repeated: Grams) -> Grams:
    return Grams.of_numbers(surplus=repeated["surplus"].sum(keepdims=True))


SURPLUS = Summary(FINGERPRINTS, _total_surplus, _total_surplus)


def without_copies(corpus: Corpus, counts: Counts, surplus: int) -> Spectra:
    """From kept `counts` with `only_repeats`. Of the text, only the copies are counted."""

    def as_rows(parts: Parts) -> Iterator[pa.RecordBatch]:
        for *_, table in parts:
            yield pa.record_batch([table["high"], table["low"]], list(FINGERPRINT))

    repeated = counts.map(as_rows, ", ".join(f"{name} long" for name in FINGERPRINT), FINGERPRINTS)
    if surplus <= _MOST_BROADCAST:  # then no other text is shuffled
        repeated = F.broadcast(repeated)
    documents = corpus.documents()
    documents = documents.select("text", "document_hash", *fingerprints(documents))
    copies = documents.join(repeated, list(FINGERPRINT), "semi")
    later = numbered_copies(copies, [F.col("document_hash")]).where("document_copy > 1")
    counter = Counter(Rules(corpus.tokenizer, 1), counts.partitions)
    return counts.minus(Counts(counter.over(later), counts.partitions)).spectra()
