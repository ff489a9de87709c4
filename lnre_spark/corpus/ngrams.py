"""N-gram counts and spectra on Spark."""

import dataclasses
import os
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from lnre_spark.corpus import ngram_blocks as blocks
from lnre_spark.corpus.counting import partial_counts
from lnre_spark.corpus.frames import column
from lnre_spark.corpus.ngram_classes import frequency_classes
from lnre_spark.corpus.sources import Source
from lnre_spark.corpus.spectra import refuse_unsplit_scripts
from lnre_spark.errors import InputError
from lnre_spark.files.paths import Location
from lnre_spark.frequency.spectra import Spectra
from lnre_spark.frequency.word_lists import read_vocabulary
from lnre_spark.text.ngrams.grams import Grams
from lnre_spark.text.ngrams.markers import RESERVED
from lnre_spark.text.ngrams.rules import Rules
from lnre_spark.text.tally import Tally

Vocabulary = Location | Iterable[str]

_ROWS_OUT = 1 << 16
_CACHE_SIZED_BUCKETS = 64
# Stored text that packs tighter than this repeats itself, and so has few distinct n-grams.
_STORED_BYTES_PER_TOKEN, _TEXT_BYTES_PER_TOKEN = 1.5, 4


def as_vocabulary(words: Vocabulary | None, encoding: str = "utf-8") -> pa.Array | None:
    """The distinct words of a file or a list, without markers."""
    if words is None:
        return None
    if isinstance(words, str | os.PathLike):
        words = read_vocabulary(words, encoding)
    kept = [word for word in dict.fromkeys(words) if word and word not in RESERVED]
    if not kept:
        raise InputError("the vocabulary holds no words; give one word a line")
    return pa.array(kept, pa.large_string())


def estimated_tokens(origin: Source, documents: DataFrame) -> int:
    """Roughly, and rather too many than too few. It only decides the number of buckets."""
    if origin.listing:
        return int(sum(file.size for file in origin.listing.files) / _STORED_BYTES_PER_TOKEN)
    size = documents.agg(F.sum(F.octet_length(F.col("text").cast("string")))).collect()[0][0]
    return (size or 0) // _TEXT_BYTES_PER_TOKEN


def partial_ngram_counts(documents: DataFrame, rules: Rules, by: Sequence[str] = ()) -> DataFrame:
    """Each task's counts, in the columns of `counting.partial_counts`."""
    names, escaped = list(by), _has_ready_tokens(documents)
    texts = documents.select("text", "document_hash", *map(column, names))
    schema = partial_counts(documents, rules.tokenizer, names).schema
    fields = schema.names

    def count(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        from lnre_spark.text.counting import WITNESS_BITS
        from lnre_spark.text.ngrams.counting import Stretch, count_ngrams

        def batch(stretch: Stretch, words: pa.Array, rows: Grams) -> pa.RecordBatch:
            kinds = {"tally": np.int8, "tf": np.int64, "df": np.int64, "witness": np.int32}
            zero = np.zeros(len(rows), np.int64)
            numbers = [rows.values.get(name, zero).astype(kind) for name, kind in kinds.items()]
            slices = stretch.slices.columns(rows.values.get("slice", zero))
            return pa.record_batch([words, *numbers, *slices], fields)

        witnessed = dataclasses.replace(rules, witness_bits=WITNESS_BITS)
        for stretch in count_ngrams(batches, witnessed, names):
            tallies = stretch.tallies()
            yield batch(stretch, pa.nulls(len(tallies), pa.string()), tallies)
            for _, grams in stretch.counts(_CACHE_SIZED_BUCKETS):
                yield from (batch(stretch, rows.names(escaped), rows) for rows in _runs(grams))

    return texts.mapInArrow(count, schema)


def ngram_counts(documents: DataFrame, rules: Rules, tokens: int) -> DataFrame:
    """`word` (the n-gram), `tf` and `df`, added up in blocks rather than row by row."""
    escaped, buckets = _has_ready_tokens(documents), blocks.bucket_count(tokens, rules.order)

    def spell(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for _, tables in blocks.by_bucket(batches):
            for rows in _runs(tables["counts"].summed()[0]):
                yield pa.record_batch(
                    [rows.names(escaped), rows["tf"], rows["df"]], ["word", "tf", "df"]
                )

    counted = blocks.only(blocks.counted_blocks(documents, rules, buckets), "counts")
    return blocks.shuffled([counted], buckets).mapInArrow(spell, "word string, tf long, df long")


def ngram_spectra(documents: DataFrame, rules: Rules, tokens: int) -> Spectra:
    """The spectra of the n-grams in about `tokens` tokens, from one pass."""

    def classify(bucket: int, tables: blocks.Tables) -> Iterator[blocks.Parcel]:
        if "tallies" in tables:
            yield "tallies", bucket, tables["tallies"]
        if "counts" in tables:
            counts, _ = tables["counts"].summed()
            yield "classes", bucket, Grams.of_numbers(**frequency_classes(**counts.values))

    # A bucket takes under half the memory here that it takes in a language model.
    buckets, names = blocks.bucket_count(tokens // 2, rules.order), ["classes", "tallies"]
    counted = blocks.counted_blocks(documents, rules, buckets)
    found = blocks.collect_tables(
        blocks.for_each_bucket([counted], buckets, classify, names), *names
    )
    return spectra_from(found.get("classes"), found.get("tallies"), rules.order)


def spectra_from(classes: Grams | None, tallies: Grams | None, order: int) -> Spectra:
    def total(kind: Tally) -> int:
        return 0 if tallies is None else int(tallies["tf"][tallies["tally"] == kind].sum())

    refuse_unsplit_scripts(total(Tally.UNSPLIT_EXCESS))
    return Spectra.from_classes(
        *([] if classes is None else classes[name] for name in ("tf", "df", "bucket", "types")),
        documents=total(Tally.DOCUMENTS),
        empty_documents=total(Tally.EMPTY_DOCUMENTS),
        dropped_tokens=total(Tally.DROPPED_TOKENS),
        order=order,
    )


def _has_ready_tokens(documents: DataFrame) -> bool:
    return documents.schema["text"].dataType.typeName() == "array"


def _runs(grams: Grams) -> Iterator[Grams]:
    for start in range(0, len(grams), _ROWS_OUT):
        yield grams.take(np.arange(start, min(start + _ROWS_OUT, len(grams))))
