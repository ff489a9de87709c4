import numpy as np
import pyarrow as pa
import pytest

from lnre_spark.text.counting.contexts import (
    context_hashes,
    deal_by_context,
    frequent_words,
    hash_set,
)
from lnre_spark.text.strings import spelling
from lnre_spark.text.tables.grams import Grams
from lnre_spark.text.tables.spellings import hash_words

WORDS = Grams.of_words(pa.array([f"w{number}" for number in range(3000)])).words
TRIGRAMS = np.random.default_rng(0).integers(len(WORDS), size=(4000, 3), dtype=np.int32)


def frequent_contexts_of(trigrams):
    ends = 3 * np.arange(len(trigrams)) + 1
    hashes = context_hashes(trigrams.ravel(), hash_words(*spelling(WORDS)), ends, 2)
    return hash_set(hashes.view(np.int64), top_order=3)


@pytest.mark.parametrize("chosen", [0, 1, 3, 255, 511, 2047])
def test_just_the_given_contexts_are_frequent(chosen):
    pairs = {(first, second) for first, second, _ in TRIGRAMS[:chosen].tolist()}
    words = {second for _, second in pairs}
    truth = [2 if (a, b) in pairs else 1 if b in words else 0 for a, b, _ in TRIGRAMS.tolist()]
    frequent = frequent_contexts_of(TRIGRAMS[:chosen])
    assert frequent_words(Grams(WORDS, TRIGRAMS, {}), frequent).tolist() == truth


def test_at_the_top_order_the_ngram_of_a_frequent_context_joins_its_suffix():
    frequent = frequent_contexts_of(TRIGRAMS)

    def homes(ids):
        dealt = deal_by_context(Grams(WORDS, ids, {}), frequent, 16)
        return {(*row[-2:], home) for home, table in dealt for row in table.ids.tolist()}

    assert homes(TRIGRAMS) == homes(TRIGRAMS[:, 1:].copy())
    assert {home for *_, home in homes(TRIGRAMS)} == set(range(16))
