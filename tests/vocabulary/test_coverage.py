import numpy as np
from scipy import stats

from lnre_spark.vocabulary import coverage, survey
from lnre_spark.vocabulary.cells import Grid
from lnre_spark.vocabulary.coverage import Question, depth_in_shard, groups_of, measure
from lnre_spark.vocabulary.folds import Fold
from lnre_spark.vocabulary.lists import Sums
from lnre_spark.vocabulary.recipes import Frequency, Window
from lnre_spark.vocabulary.selection import best_words
from lnre_spark.vocabulary.trial import Trial
from tests.vocabulary import plain


def test_curves_are_exact_across_shards_and_parcels(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(survey, "TOKENS_PER_SHARD", 12_000)
    monkeypatch.setattr(coverage, "_WORDS_PER_PARCEL", 1000)
    rows = plain.planted(500, source=0.2)
    corpus = plain.read(spark, plain.written(rows, tmp_path))
    found = survey.survey(corpus, None, "2023", needs_test=True)
    words = found.count(Grid(found.clock.cut([]), found.sources))
    assert words.shard_count == 4

    parts = np.where(words.is_training, words.cells["source"], -1)
    weights = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 2, 0.5], [0, 0, 0]])
    groups = groups_of(words, words.is_test)
    questions = [
        Question(Sums(parts, weights), np.array(sizes), groups)
        for sizes in ([1, 17, 400], [900, 10_000])
    ]
    training = [row for row in rows if row["date"].year < 2023]
    for answer in measure(words, questions):
        for number, row_weights in enumerate(weights):
            weight = dict(zip(found.sources, row_weights, strict=True))
            best = plain.ranked(plain.counted(training, lambda row, w=weight: w[row["source"]]))
            expected = [plain.missed(best[:size], rows[len(training) :]) for size in answer.sizes]
            assert answer.missed[number].sum(axis=1).tolist() == expected
            assert answer.lengths[number] == len(best)
            ends = [answer.end(number, size)[1] for size in answer.sizes]
            assert ends == [([None, *best[:size]])[-1] for size in answer.sizes]
    assert best_words(words, Frequency(), 900) == plain.ranked(plain.counted(training))[:900]


def test_plain_frequency_gains_nothing_on_itself_whatever_its_rivals(spark, tmp_path):
    corpus = plain.read(spark, plain.written(plain.planted(100), tmp_path))
    found = survey.survey(corpus, None, "2023", needs_test=True)
    words = found.count(Grid(found.clock.cut(found.clock.times)))
    fold = Fold(words.grid.test_period, words.is_test)
    assert Trial.run(words, fold, [Frequency(), Window(30)], 100).gain(100).value == 0


def test_a_shard_almost_never_holds_more_than_it_passes_on():
    for size in (10, 1000, 10**5, 10**7):
        for shards in (1, 2, 9, 250):
            assert stats.binom.sf(depth_in_shard(size, shards), size, 1 / shards) < 1e-15
