import numpy as np
import pyarrow as pa
import pytest
from scipy.stats import power_divergence

from lnre_spark.store.changes import SIGNIFICANT_G2, WithNewText
from lnre_spark.text.tables.grams import Grams


def changes_of(words):
    before, new = np.array(list(words.values())).T.copy()
    comparison = WithNewText(before.sum(), new.sum())
    table = Grams.of_words(pa.array(list(words)), tf_before=before, tf_new=new)
    found = {message.name: message.rows for message in comparison.candidates(table)}
    return comparison.table(found).to_pandas()


def test_words_are_new_rising_or_falling():
    words = {"up": (10, 30), "down": (500, 0), "same": (490, 63), "b": (0, 2), "a": (0, 5)}
    changes = changes_of(words)
    assert changes["change"].tolist() == ["new", "new", "rising", "falling"]
    assert changes["word"].tolist() == ["a", "b", "up", "down"]
    expected = power_divergence([10, 30], [40 * 10 / 11, 40 / 11], lambda_="log-likelihood")
    assert changes["G2"][2] == pytest.approx(expected.statistic)
    assert changes["per_million_new"][2] == 300_000


def test_absent_words_fall_from_the_frequency_at_which_that_is_significant():
    changes = changes_of({str(tf): (tf, 0) for tf in range(1, 200)} | {"rest": (80_100, 10_000)})
    tests = {
        str(tf): power_divergence([tf, 0], [tf * 10 / 11, tf / 11], lambda_=0).statistic
        for tf in range(1, 200)
    }
    falling = set(changes["word"][changes["change"] == "falling"])
    assert falling == {word for word, g2 in tests.items() if g2 > SIGNIFICANT_G2}
