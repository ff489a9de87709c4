import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lnre_spark.vocabulary.word_counts import Scores
from tests.vocabulary import plain

KEYS = st.tuples(st.text("aé𝔸\0Z1", min_size=1, max_size=3), st.integers(0, 11))


@given(st.dictionaries(KEYS, st.integers(1, 2**33), min_size=1, max_size=30))
def test_every_count_is_kept_and_words_are_in_code_point_order(expected):
    counts = plain.word_counts(expected, slices=12)
    words = counts.words.to_pylist()
    assert words == sorted({word for word, _ in expected})
    assert {(words[word], code): tf for (word, code), tf in counts.tf.todok().items()} == expected
    assert counts.listable.tolist() == ["\0" not in word for word in words]


@given(st.lists(st.integers(1, 4), max_size=12), st.integers(1, 12))
def test_ties_go_to_the_words_that_come_first(values, count):
    words = np.random.default_rng(0).permutation(len(values))
    best = Scores(words, np.array(values)[words]).best(count)
    expected = sorted(range(len(values)), key=lambda word: -values[word])[:count]
    assert sorted(best.words) == sorted(expected)
