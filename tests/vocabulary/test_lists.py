import numpy as np
import pytest

from lnre_spark.vocabulary import lists
from lnre_spark.vocabulary.lists import FrequencyLists
from tests.vocabulary import plain


@pytest.mark.parametrize("depth", [1, 7, 60, 1000])
def test_the_best_words_survive_every_cutting_back(monkeypatch, depth):
    monkeypatch.setattr(lists, "_LEAST_ROOM", 1)
    monkeypatch.setattr(lists, "_SCORES_AT_ONCE", 40)
    random = np.random.default_rng(depth)
    tf = random.poisson(0.5, (300, 6))
    tf[:, 5] += 1  # in no part, so that some words are in no list
    counts = {(f"w{word:03}", at): int(n) for (word, at), n in np.ndenumerate(tf) if n}
    parts, weights = np.array([2, 0, 1, 0, 2, -1]), random.integers(3, size=(8, 3)) / 4

    found = FrequencyLists(parts, weights).best(plain.word_counts(counts, slices=6), depth)
    for own, (words, scores) in zip(weights, found, strict=True):
        expected = dict(enumerate(tf[:, :5] @ own[parts[:5]]))
        best = {word: expected[word] for word in plain.ranked(expected)[:depth]}
        assert dict(zip(words, scores, strict=True)) == best
