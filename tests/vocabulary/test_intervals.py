import math

import numpy as np
import pytest
from scipy import stats

from lnre_spark.vocabulary.intervals import change, ratio


def test_equal_groups_give_students_interval():
    missed = np.array([3.0, 7, 4, 9, 5])
    found = ratio(missed, np.full(5, 100.0))
    expected = stats.ttest_1samp(missed / 100, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(expected))


def test_intervals_cover_the_truth_although_documents_differ():
    random, hits = np.random.default_rng(0), 0
    for _ in range(1000):
        tokens = random.integers(100, 2000, 60)
        found = ratio(random.binomial(tokens, random.beta(2, 98, 60)), tokens)
        hits += found.low <= 0.02 <= found.high
    assert 925 <= hits <= 970


def test_one_group_has_no_interval():
    found = change(np.array([3.0]), np.array([4.0]))
    assert found.value == -0.25 and math.isnan(found.margin) and not found.is_clear
    assert str(found) == "-25% (too few test documents for an interval)"
