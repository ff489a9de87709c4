import numpy as np
import pytest

from lnre_spark.vocabulary.features import Features
from tests.vocabulary import plain

FEATURES = Features(np.array([0, 1, 1, -1]), np.array([0, 0, 1, -1]), np.array([0.75, 0.25]), True)
COUNTS = {("old", 0): 4, ("new-1", 1): 2, ("new-1", 2): 1, ("both", 0): 1, ("both", 2): 5}


def rows(counts, words=(0, 1, 2)):
    return FEATURES.rows(counts, np.array(words))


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


def test_amounts_by_half_life_period_and_source():
    amounts = np.exp(rows(plain.word_counts(COUNTS, slices=4))) - 0.2
    recent = 2 ** -(0.5 / 0.12)
    assert amounts[:, 3] == pytest.approx([5 + recent, 3, 4 * recent], abs=1e-5)
    assert amounts[:, 5] == pytest.approx([6, 3, 4], abs=1e-5)
    roots_and_eras = [
        [1 + 5**0.5, 1 + 5**0.5, recent + 5**0.5, 2],
        [2**0.5 + 1, 3**0.5, 3**0.5, 1],
        [2, 2, 2 * recent, 1],
    ]
    assert amounts[:, 12:16] == pytest.approx(np.array(roots_and_eras), abs=1e-5)


def test_hapaxes_of_one_period_and_form_share_a_representative():
    once = [("ab", 0), ("cd", 0), ("éf", 0), ("gh", 1), ("ij", 2), ("k1", 2), ("klm", 2)]
    counts = plain.word_counts(COUNTS | dict.fromkeys(once, 1) | {("no", 0): 2}, slices=4)
    words = np.arange(len(counts))
    chosen, places = FEATURES.representatives(counts, words)
    assert len(chosen) == len(words) - 3
    assert np.array_equal(rows(counts, chosen)[places], rows(counts, words))


def test_a_words_lifetime_and_form():
    both, new, old = rows(plain.word_counts(COUNTS, slices=4))[:, -5:]
    assert np.exp([both[:2], new[:2], old[:2]]).ravel() - 0.01 == pytest.approx(
        [0.75, 0.25, 0.25, 0.25, 0.75, 0.75]
    )
    assert (new[2:].tolist(), old[2:].tolist()) == ([1, 0, 1], [0, 0, 0])
