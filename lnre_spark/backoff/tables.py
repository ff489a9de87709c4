"""The steps that turn padded counts into a model's tables, before any discount is known.

N-grams are in buckets by their last two words, so each has its suffixes beside it. Tables hold
`tf`, `count` (what the smoother counts) and `test` (tokens in the test text).
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lnre_spark.backoff.cutoffs import Cutoffs
from lnre_spark.backoff.smoothing import LARGEST_CLASS
from lnre_spark.corpus.classes import frequency_classes
from lnre_spark.corpus.partial import TOTALS
from lnre_spark.engine.blocks import Tables
from lnre_spark.engine.partitions import Message, Partitions
from lnre_spark.stats.frequency.word_lists import ASCII_SPACE
from lnre_spark.text.ngrams.grams import BITS, ONLY_MARKERS, Grams
from lnre_spark.text.ngrams.markers import END_ID, START_ID, UNKNOWN_ID


def split_by_order(
    bucket: int,
    tables: Tables,
    *,
    buckets: Partitions,
    cutoffs: Sequence[Cutoffs],
    continuations: bool,
) -> Iterator[Message]:
    """From `counts`: `grams2`, `grams3`, ..., their summaries, and the bucket's `word_parts`."""
    if TOTALS in tables:
        yield Message("documents", bucket, tables[TOTALS])
    if "counts" not in tables:
        return
    level = tables["counts"]
    order = level.order
    values = {"tf": level["tf"], "test": level["test"], "count": level["tf"]}
    for k in range(2, order + 1):
        df = level["df" if k == order else f"df{k}"]
        values |= {f"df{k}": df, f"{BITS}{k}": level[BITS] * (df > 0)}
    level = level.with_values(**values)

    for k in range(order, 1, -1):
        first, last, tf = level.ids[:, 0], level.ids[:, -1], level["tf"]
        df, bits = level.values.pop(f"df{k}"), level.values.pop(f"{BITS}{k}")
        plain = (first != START_ID) & (last != END_ID)
        words_only = level.with_values(tf=tf * plain, df=df, **{BITS: bits})
        yield Message(f"classes{k}", bucket, frequency_classes(words_only))

        # Nothing comes before the start of a sentence, so there the tokens are counted.
        count = np.where(first == START_ID, tf, level["count"]) if continuations else tf
        table = level.with_values(tf=tf, count=count, test=level["test"])
        table = table.where(level.ids[:, 1] != START_ID)
        yield Message(f"grams{k}", bucket, table)
        yield Message(f"spectrum{k}", bucket, _counts_of_counts(table["count"]))
        yield Message(f"kept{k}", bucket, _kept(table, [setting[k - 2] for setting in cutoffs]))

        level.values["count"] = tf > 0
        level, _ = level.summed(first=1)

    count = level["count"] if continuations else level["tf"]
    yield from _word_parts(level, bucket, buckets, tf=level["tf"], count=count, test=level["test"])


def listed_words(vocabulary: pa.Array | None, buckets: Partitions) -> Iterator[Message]:
    """The markers and the vocabulary, which belong to the model even if training lacks them."""
    words = ONLY_MARKERS if vocabulary is None else pa.concat_arrays([ONLY_MARKERS, vocabulary])
    zero = np.zeros(len(words), np.int64)
    return _word_parts(Grams.of_words(words), -1, buckets, tf=zero, count=zero, test=zero)


def add_up_words(bucket: int, tables: Tables, *, partitions: Partitions) -> Iterator[Message]:
    """From `word_parts`: `grams1`, their summaries, and the `words` that each bucket asked for."""
    parts = tables["word_parts"]
    senders = parts.values.pop("sender")
    parts.values["listed"] = senders < 0
    words, rows = parts.summed()
    ids, tf, test = words.ids[:, 0], words["tf"], words["test"]
    in_model = (tf > 0) | (words["listed"] > 0)
    known = in_model & (ids != UNKNOWN_ID)

    asked = senders >= 0
    replies = words.with_values(count=words["count"], known=known).take(rows[asked])
    yield from partitions.send("words", replies, senders[asked])
    unigrams = words.with_values(tf=tf, count=words["count"], test=test, in_model=in_model)
    yield Message("grams1", bucket, unigrams)
    yield Message("unseen", bucket, words.with_values().where(~in_model))
    yield Message(
        "spectrum1", bucket, _counts_of_counts(words["count"][in_model & (ids != START_ID)])
    )

    spelt = words.words.take(ids)
    spaced = pc.match_substring_regex(spelt, f"[{ASCII_SPACE}]").to_numpy(zero_copy_only=False)
    if (spaced & in_model).any():
        yield Message(
            "spaced", bucket, words.with_values().take(np.flatnonzero(spaced & in_model)[:1])
        )
    totals = {
        "tokens": tf[ids != END_ID],
        "sentences": tf[ids == END_ID],
        "unknown_tokens": tf[ids == UNKNOWN_ID],
        "types": (tf > 0) & known & (ids != END_ID),
        "unigrams": in_model,
        "unigram_total": words["count"],
        "test_tokens": test[ids != END_ID],
        "test_sentences": test[ids == END_ID],
        "test_oov": test[~known],
    }
    yield Message(
        "totals", bucket, Grams.of_numbers(**{n: x.sum(keepdims=True) for n, x in totals.items()})
    )


def _word_parts(
    words: Grams, sender: int, buckets: Partitions, **values: np.ndarray
) -> Iterator[Message]:
    parts = words.with_values(**values, sender=np.full(len(words), sender))
    return buckets.deal("word_parts", parts)


def _counts_of_counts(counts: np.ndarray) -> Grams:
    classes = np.minimum(counts, LARGEST_CLASS)
    return Grams.of_numbers(types=np.bincount(classes, minlength=LARGEST_CLASS + 1))


def _kept(table: Grams, cutoffs: Sequence[int]) -> Grams:
    """For each cutoff: the n-grams above it, and the known test words that end one of them."""
    tested = table.where(table["test"] > 0)
    words = tested["test"] * ~np.isin(tested.ids[:, -1], (UNKNOWN_ID, END_ID))
    return Grams.of_numbers(
        ngrams=np.array([np.count_nonzero(table["tf"] > cutoff) for cutoff in cutoffs]),
        covered=np.array([words[tested["tf"] > cutoff].sum() for cutoff in cutoffs]),
    )
