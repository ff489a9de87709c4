import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lnre_spark.evaluation import pool as pool_module
from lnre_spark.evaluation.pool import encode_blocks, pool_of
from lnre_spark.text.tokenizer import Tokenizer

SENTENCES = st.lists(st.lists(st.sampled_from("abc"), max_size=7), max_size=3)


@given(st.lists(SENTENCES, min_size=1, max_size=6), st.integers(1, 5))
def test_ids_stand_for_the_ngrams_of_each_document(documents, order):
    texts = ["\n".join(map(" ".join, sentences)) for sentences in documents]
    numbers = np.arange(len(texts))
    table = pa.table({"text": texts, "document_hash": numbers, "day": numbers})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pool_module, "_BLOCK_TOKENS", 9)
        patch.setattr(pool_module, "_NGRAMS_AT_ONCE", 9)
        blocks = encode_blocks(table.to_batches(2), Tokenizer("whitespace"), order)
        pool = pool_of(pa.Table.from_batches(blocks), order)

    expected = [
        [tuple(each[at : at + order]) for each in sentences for at in range(len(each) - order + 1)]
        for sentences in documents
    ]
    assert pool.hashes.tolist() == pool.days.tolist() == [n for n in numbers if expected[n]]
    assert np.diff(pool.offsets).tolist() == [len(each) for each in expected if each]
    pairs = set(zip(pool.ids, (ngram for each in expected for ngram in each), strict=True))
    assert len(pairs) == len(dict(pairs)) == len({ngram for _, ngram in pairs}) == pool.id_limit
