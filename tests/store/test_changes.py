import pytest
from scipy.stats import power_divergence

from lnre_spark.store.changes import changed_words, sizes_of_change


def test_words_are_new_rising_or_falling(spark):
    words = {"up": (10, 30), "down": (500, 0), "same": (490, 63), "b": (0, 2), "a": (0, 5)}
    rows = [(word, 0, old + new, old, new) for word, (old, new) in words.items()]
    totals = spark.createDataFrame(
        [*rows, (None, 1, 9, 4, 5)], "word string, tally byte, tf long, tf_before long, tf_new long"
    )
    sizes = sizes_of_change(totals, None)
    assert (sizes.tokens_before, sizes.new_tokens, sizes.new_types) == (1000, 100, 2)
    changes = changed_words(totals, sizes)
    assert changes["change"].tolist() == ["new", "new", "rising", "falling"]
    assert changes["word"].tolist() == ["a", "b", "up", "down"]
    expected = power_divergence([10, 30], [40 * 10 / 11, 40 / 11], lambda_="log-likelihood")
    assert changes["G2"][2] == pytest.approx(expected.statistic)
