import numpy as np
import pyarrow as pa
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from lnre_spark.evaluation import runs as runs_module
from lnre_spark.evaluation.pool import pool_of
from lnre_spark.evaluation.running_counts import RunningCounts
from lnre_spark.evaluation.runs import encode_runs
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
    assume(any(len(each) >= order for number in kept for each in documents[number]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runs_module, "_RUN_WORDS", 9)
        runs = encode_runs(table.to_batches(2), Tokenizer("whitespace"), order)
        sent = [each for run in runs for each in next(run.dealt([run.outline.days != 1], 1))]
        pool = pool_of(sent, order)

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


def test_a_share_may_hold_nothing_of_a_document_or_of_all():
    table = pa.table({"text": ["a a", "b a b"], "hash": [1, 2], "day": [0, 0]})
    (run,) = encode_runs(table.to_batches(), Tokenizer(), 1)
    pools = [pool_of([each]) for each in next(run.dealt([np.ones(2, bool)], 9))]
    totals = sum(RunningCounts(pool, np.arange(2)).totals_at([1, 3, 5]) for pool in pools)
    assert totals.tolist() == [[1, 1, 1, 1], [2, 1, 2, 3], [2, 0, 1, 2]]
