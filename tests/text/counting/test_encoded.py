from collections import Counter

import numpy as np
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from lnre_spark.text.counting.contexts import hash_set
from lnre_spark.text.counting.encoded import encoded_texts
from lnre_spark.text.counting.rules import Rules
from lnre_spark.text.tables.blocks import from_blocks, to_block
from lnre_spark.text.tokenizer import Tokenizer
from tests import plain

SENTENCES = st.lists(st.sampled_from(["a", "b", "é", "the"]), max_size=8)


def counted(documents, rules, partitions, memory_bound):
    """A table per partition, from one batch per document."""
    texts = pa.array(documents, pa.list_(pa.list_(pa.string())))
    columns = [texts, np.arange(len(texts)), np.zeros(len(texts), bool)]
    batch = pa.record_batch(columns, ["text", "document_hash", "is_test"])
    batches = (batch.slice(row, 1) for row in range(len(batch)))
    blocks = [[] for _ in range(partitions)]
    for text in encoded_texts(batches, rules, memory_bound=memory_bound):
        if rules.padded:
            dealt = text.model_ngrams(rules.order, partitions, hash_set(np.zeros(0, np.int64)))
        else:
            dealt = text.counts(partitions)
        for partition, grams in dealt:
            blocks[partition].append(to_block(grams))
    return [from_blocks({"all": each})["all"].summed()[0] for each in blocks if each]


def spelt(table):
    return zip(table.names(False).to_pylist(), table["tf"], table["df"], strict=True)


@settings(max_examples=40)
@given(
    st.lists(st.lists(SENTENCES, max_size=3), max_size=5),
    st.integers(1, 5),
    st.booleans(),
    st.sampled_from([0, 1 << 30]),
)
def test_counts_depend_on_no_flush_or_partition(documents, order, padded, memory_bound):
    padded = padded and order > 1

    def ngrams(words):
        words = ["<s>", *words, "</s>"] if padded and words else words
        return [" ".join(words[i : i + order]) for i in range(len(words) - order + 1)]

    truth = plain.counts([[n for words in each for n in ngrams(words)] for each in documents])
    tables = counted(documents, Rules(Tokenizer(), order, padded=padded), 3, memory_bound)
    found = [(name, (tf, df)) for table in tables for name, tf, df in spelt(table)]
    assert sorted(found) == sorted(truth.items())


def test_five_ids_that_fit_no_64_bit_key():
    words = [f"w{number}" for number in range(70_000)]
    words += words[:1000]
    (table,) = counted([[words]], Rules(Tokenizer(), 5), 1, 1 << 30)
    truth = Counter(" ".join(words[i : i + 5]) for i in range(len(words) - 4))
    assert {name: tf for name, tf, _ in spelt(table)} == truth


def test_the_ngrams_of_a_frequent_word_are_spread_over_all_partitions():
    words = [word for number in range(4000) for word in ("the", f"w{number}")]
    for table in counted([[words]], Rules(Tokenizer(), 3), 8, 1 << 30):
        the = table.words.index("the").as_py()
        assert all(400 < count < 600 for count in (table.ids == the).sum(axis=0))
