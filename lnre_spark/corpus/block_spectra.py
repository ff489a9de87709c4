"""Spectra from counts that are added up in blocks."""

from collections.abc import Callable, Iterator

import numpy as np
import pyarrow.compute as pc
from pyspark.sql import DataFrame

from lnre_spark.corpus import blocks
from lnre_spark.corpus.blocks import Parcel, Tables, Texts
from lnre_spark.corpus.spectra import refuse_unsplit_scripts
from lnre_spark.corpus.word_blocks import added_up, counted_words
from lnre_spark.stats.frequency.spectra import CODE, HAPAX_BUCKETS, JOINT_DF, Spectra
from lnre_spark.text.ngrams.grams import Grams
from lnre_spark.text.ngrams.rules import Rules
from lnre_spark.text.tally import Tally
from lnre_spark.text.tokenizer import Tokenizer

_CELLS = 2 * HAPAX_BUCKETS  # for each tf: a cell per df, then one per bucket of those with df = 1
_DENSE_TF = 64


def word_spectra(texts: Texts, tokenizer: Tokenizer, tokens: int) -> Spectra:
    """The spectra of the words in about `tokens` tokens, from one pass."""
    buckets = blocks.bucket_count(tokens, 1)
    return _spectra(counted_words(texts, tokenizer, buckets), buckets, 1, added_up)


def ngram_spectra(texts: Texts, rules: Rules, tokens: int) -> Spectra:
    """The spectra of the n-grams in about `tokens` tokens, from one pass."""
    # A bucket takes a third of the memory here that it takes in a language model.
    buckets = blocks.bucket_count(tokens // 3, rules.order)
    counted = blocks.counted_blocks(texts, rules, buckets)
    return _spectra(counted, buckets, rules.order, lambda counts: counts.summed()[0])


def _spectra(
    counted: DataFrame, buckets: int, order: int, add_up: Callable[[Grams], Grams]
) -> Spectra:
    def classify(bucket: int, tables: Tables) -> Iterator[Parcel]:
        if "tallies" in tables:
            yield "tallies", bucket, tables["tallies"]
        if "counts" in tables:
            yield "classes", bucket, frequency_classes(add_up(tables["counts"]))

    names = ["classes", "tallies"]
    classified = blocks.for_each_bucket([counted], buckets, classify, names)
    found = blocks.collect_tables(classified, *names)
    return spectra_from(found.get("classes"), found.get("tallies"), order)


def frequency_classes(counts: Grams) -> Grams:
    """From complete `tf`, `df` and `witness`: what `Spectra.from_classes` takes.

    Rows with a `tf` of 0 are left out. A last row holds the number of `coded` hapaxes.
    """
    from lnre_spark.text.ngrams.classes import count_rare

    tf, df, witness = counts["tf"], counts["df"], counts["witness"] & HAPAX_BUCKETS - 1
    dense = np.zeros((_DENSE_TF, _CELLS), np.int64)
    others = count_rare(tf, df, witness, dense)
    dense[0] = 0
    coded = _coded_hapaxes(counts) if counts.order == 1 else 0
    tf, df, witness = tf[others], df[others], witness[others]
    common = df > JOINT_DF
    cells = np.where(df == 1, HAPAX_BUCKETS + witness, df * ~common)
    keys, types = np.unique(tf.astype(np.int64) * _CELLS + cells, return_counts=True)
    tf, cells = np.divmod(np.r_[np.flatnonzero(dense), keys], _CELLS)
    spread, spread_types = np.unique(df[common], return_counts=True)
    nothing = np.zeros_like(spread)
    return Grams.of_numbers(
        tf=np.r_[tf, nothing, 0],
        df=np.r_[np.where(cells >= HAPAX_BUCKETS, 1, cells), spread, 0],
        bucket=np.r_[cells % HAPAX_BUCKETS, nothing, 0],
        types=np.r_[dense[dense > 0], types, spread_types, 0],
        coded=np.r_[np.zeros(len(tf) + len(spread), np.int64), coded],
    )


def _coded_hapaxes(counts: Grams) -> int:
    from lnre_spark.text.ngrams.classes import with_digits
    from lnre_spark.text.strings import spelling

    ids = counts.ids[:, 0]
    doubtful = ids[with_digits(*spelling(counts.words))[ids] & (counts["df"] == 1)]
    return pc.sum(pc.match_substring_regex(counts.words.take(doubtful), CODE), min_count=0).as_py()


def spectra_from(classes: Grams | None, tallies: Grams | None, order: int) -> Spectra:
    def total(kind: Tally) -> int:
        return 0 if tallies is None else int(tallies["tf"][tallies["tally"] == kind].sum())

    refuse_unsplit_scripts(total(Tally.UNSPLIT_EXCESS))
    return Spectra.from_classes(
        *([] if classes is None else classes[name] for name in ("tf", "df", "bucket", "types")),
        coded_hapaxes=0 if classes is None else classes["coded"].sum(),
        documents=total(Tally.DOCUMENTS),
        empty_documents=total(Tally.EMPTY_DOCUMENTS),
        dropped_tokens=total(Tally.DROPPED_TOKENS),
        order=order,
    )
