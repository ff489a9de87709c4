from collections import Counter

import numpy as np
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from lnre_spark.text.tables.blocks import from_blocks, to_block
from lnre_spark.text.tables.grams import Grams, Key

WORDS = pa.array([f"{'w' * 7 * number}{number}" for number in range(6)], pa.large_string())
TRIGRAMS = st.lists(st.tuples(*[st.integers(0, 5)] * 3), min_size=1, max_size=60)


def spelt(table):
    return [tuple(name.split()) for name in table.names(False).to_pylist()]


@settings(max_examples=40)
@given(
    st.lists(TRIGRAMS, min_size=1, max_size=3),
    st.sampled_from([Key(0, 2), Key(1, 3), Key(0, 3)]),
    st.integers(0, 1),
)
def test_runs_change_no_sum_and_no_search(parts, key, first):
    tables = (Grams(WORDS, np.array(rows, np.int32), {"n": np.arange(len(rows))}) for rows in parts)
    blocks = [to_block(rows) for each in tables for _, rows in each.deal(1, key)]
    table = from_blocks({"all": blocks})["all"]
    assert table.runs is not None
    truth = Counter()
    for gram, number in zip(spelt(table), table["n"], strict=True):
        truth[gram[first : first + 2]] += number
    sums, groups = table.summed(first, first + 2)
    assert sorted(zip(spelt(sums), sums["n"], strict=True)) == sorted(truth.items())
    assert [spelt(sums)[row] for row in groups] == [g[first : first + 2] for g in spelt(table)]

    odd = sums.where(sums["n"] % 2 == 1)
    rows = {gram: row for row, gram in enumerate(spelt(odd))}
    assert odd.find(table).tolist() == [rows.get(gram[1:], len(odd)) for gram in spelt(table)]
