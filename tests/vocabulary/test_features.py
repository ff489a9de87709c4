import numpy as np
import pytest

from lnre_spark.vocabulary.features import Features
from tests.vocabulary import plain

FEATURES = Features(np.array([0, 1, 1, 2]), np.array([0, 0, 1, -1]), np.array([0.75, 0.25]), True)
COUNTS = {("old", 0): 4, ("new-1", 1): 2, ("new-1", 2): 1, ("both", 0): 1, ("both", 2): 5}


def rows(counts, words=(0, 1, 2)):
    return np.vstack(list(FEATURES.rows(counts, np.array(words))))


def test_text_after_the_origin_changes_nothing():
    before = plain.word_counts(COUNTS, slices=4)
    after = plain.word_counts(COUNTS | {(word, 3): 9 for word, _ in COUNTS}, slices=4)
    assert np.array_equal(rows(before), rows(after))
    assert np.array_equal(FEATURES.level(before), FEATURES.level(after))


def test_a_words_features_do_not_depend_on_its_neighbours():
    alone = [
        rows(plain.word_counts({key: tf for key, tf in COUNTS.items() if key[0] == word}, 4), [0])
        for word in ("both", "new-1", "old")
    ]
    assert rows(plain.word_counts(COUNTS, slices=4)) == pytest.approx(np.vstack(alone))


def test_the_spread_over_sources():
    recent = 2 ** -(0.5 / 0.12)
    uses = [[[recent, 5], [1, 5]], [[2, 1], [2, 1]], [[4 * recent, 0], [4, 0]]]
    spread = np.exp(rows(plain.word_counts(COUNTS, slices=4))[:, -8:-6]) - 0.2
    assert spread == pytest.approx((1 - np.exp(-np.array(uses))).sum(axis=2), abs=1e-5)


def test_a_words_lifetime_and_form():
    both, new, old = rows(plain.word_counts(COUNTS, slices=4))[:, -5:]
    assert np.exp([both[:2], new[:2], old[:2]]).ravel() - 0.01 == pytest.approx(
        [0.75, 0.25, 0.25, 0.25, 0.75, 0.75]
    )
    assert (new[2:].tolist(), old[2:].tolist()) == ([1, 0, 1], [0, 0, 0])
