import numpy as np
import pyarrow as pa
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from lnre_spark.evaluation import pool as pool_module
from lnre_spark.evaluation import runs as runs_module
from lnre_spark.evaluation.pool import pool_of
from lnre_spark.evaluation.runs import Run, encode_runs
from lnre_spark.text.tables.blocks import from_block, to_block
from lnre_spark.text.tables.markers import MARKERS
from lnre_spark.text.tokenizer import Tokenizer

SENTENCES = st.lists(st.lists(st.sampled_from("abc"), max_size=7), max_size=3)


@given(st.lists(SENTENCES, min_size=1, max_size=6), st.integers(1, 5))
def test_ids_stand_for_the_ngrams_of_each_document(documents, order):
    texts = ["\n".join(map(" ".join, sentences)) for sentences in documents]
    numbers = np.arange(len(texts))
    hashes, days = numbers * 2**60 - 2**62, numbers.astype(np.int32) - 2
    table = pa.table({"text": texts, "hash": hashes, "day": days})
    kept = numbers[days != 1]
    assume(any(texts[number].strip() for number in kept))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runs_module, "_RUN_TOKENS", 9)
        patch.setattr(pool_module, "_NGRAMS_AT_ONCE", 9)
        runs = encode_runs(table.to_batches(2), Tokenizer("whitespace"), order)
        sent = [run.where(run.days != 1).table() for run in runs if (run.days != 1).any()]
        pool = pool_of((Run.of_table(from_block(to_block(each))) for each in sent), order)

    expected = [
        [tuple(each[at : at + order]) for each in sentences for at in range(len(each) - order + 1)]
        for sentences in documents
    ]
    filled = [number for number in kept if expected[number]]
    expected = [expected[number] for number in filled]
    assert pool.hashes.tolist() == hashes[filled].tolist()
    assert pool.days.tolist() == days[filled].tolist()
    assert np.diff(pool.offsets).tolist() == [len(each) for each in expected]
    pairs = set(zip(pool.ids, (ngram for each in expected for ngram in each), strict=True))
    assert len(pairs) == len(dict(pairs)) == len({ngram for _, ngram in pairs})
    assert pool.ids.max(initial=-1) < pool.id_limit <= len(pairs) + len(MARKERS)
