import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from lnre_spark.vocabulary.sorting import alphabetical, best_first


@given(st.lists(st.text("\0aж𝔸", max_size=9), max_size=30))
def test_words_go_by_code_point_and_equal_ones_keep_their_order(words):
    expected = sorted(range(len(words)), key=words.__getitem__)
    assert alphabetical(pa.array(["before", *words])[1:]).tolist() == expected


@given(st.lists(st.sampled_from([1e-300, 0.5, 2.0]), max_size=100))
def test_equal_scores_keep_their_order(scores):
    expected = sorted(range(len(scores)), key=lambda row: -scores[row])
    assert best_first(np.array(scores)).tolist() == expected
