import numpy as np
import pandas as pd
import pytest
from scipy import stats

from lnre_spark.corpus.holdout import Holdout
from lnre_spark.engine.partitions import Partitions
from lnre_spark.vocabulary import coverage, ranks
from lnre_spark.vocabulary.coverage import Question, answer, groups_of, most_in_partition
from lnre_spark.vocabulary.folds import Fold
from lnre_spark.vocabulary.lists import FrequencyLists
from lnre_spark.vocabulary.ranks import Ranks
from lnre_spark.vocabulary.recipes import Frequency, Window
from lnre_spark.vocabulary.slicing import Slicing
from lnre_spark.vocabulary.survey import Survey
from lnre_spark.vocabulary.trial import Curves
from tests.vocabulary import plain


@pytest.fixture(scope="module")
def counted(spark, tmp_path_factory):
    """In more partitions than the fan-out, as those of a very large corpus are."""
    rows = plain.planted(500, source=0.2)
    corpus = plain.read(spark, plain.written(rows, tmp_path_factory.mktemp("coverage")))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Partitions, "holding", lambda _: Partitions(4, fan_out=2))
        survey = Survey.without(Holdout.choose(corpus, test_from="2023"))
        words = survey.count(Slicing(survey.clock.cut(survey.clock.times), survey.sources))
    training = [row for row in rows if row["date"].year < 2023]
    return survey, words, training, rows[len(training) :]


def test_curves_are_exact_across_partitions(counted, monkeypatch):
    monkeypatch.setattr(coverage, "_NOMINEES_AT_ONCE", 2000)
    found, words, training, test = counted
    parts = np.where(words.is_training, words.column("source"), -1)
    weights = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 2, 0.5], [0, 0, 0]])
    groups = groups_of(words, words.is_test)
    questions = [
        Question(FrequencyLists(parts, weights), np.array(sizes), groups)
        for sizes in ([1, 17, 400], [900, 10_000])
    ]
    for each in answer(words, questions):
        for number, row_weights in enumerate(weights):
            weight = dict(zip(found.sources, row_weights, strict=True))
            best = plain.ranked(plain.counted(training, lambda row, w=weight: w[row["source"]]))
            expected = [plain.missed(best[:size], test) for size in each.sizes]
            assert each.missed[number].sum(axis=1).tolist() == expected
            assert each.lengths[number].tolist() == np.minimum(each.sizes, len(best)).tolist()
            ends = [each.end(number, size)[1] for size in each.sizes]
            assert ends == [(["", *best[:size]])[-1] for size in each.sizes]


def test_ranks_run_on_from_range_to_range(counted, monkeypatch, tmp_path):
    survey, words, training, _ = counted
    monkeypatch.setattr(ranks, "_WORDS_PER_RANGE", words.types // 5)
    found = Ranks.of(words, Frequency(), 900, survey.corpus.scratch)
    expected = plain.ranked(plain.counted(training))
    assert found.best == expected[:900]
    found.write(tmp_path / "ranks")
    for table in (pd.read_parquet(tmp_path / "ranks"), found.frame().toPandas()):
        assert sorted(zip(table["rank"], table["word"], strict=True)) == list(
            enumerate(expected, 1)
        )


def test_plain_frequency_gains_nothing_on_itself_whatever_its_rivals(counted):
    _, words, *_ = counted
    fold = Fold(words.all_training(), words.is_test)
    assert Curves(words, 100).trial(fold, [Frequency(), Window(30)]).gain(100).value == 0


def test_a_partition_almost_never_holds_more_than_it_passes_on():
    for size in (10, 1000, 10**5, 10**7):
        for partitions in (1, 2, 9, 250):
            assert stats.binom.sf(most_in_partition(size, partitions), size, 1 / partitions) < 1e-15
