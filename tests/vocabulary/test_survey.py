import pytest

from lnre_spark import Corpus, InputError
from lnre_spark.vocabulary import survey
from lnre_spark.vocabulary.cells import Grid

ROWS = [
    ("a", "2024-01-01", "small"),
    ("a b c", "2024-01-02", "large"),
    ("a b", "2024-01-03", "middle"),
    ("a b c d", None, None),
]


@pytest.fixture(scope="module")
def corpus(spark):
    return Corpus(spark.createDataFrame(ROWS, "text string, date string, source string"))


def test_small_sources_are_counted_as_one_and_a_large_target_gets_shards(corpus, monkeypatch):
    monkeypatch.setattr(survey, "MAX_SOURCES", 2)
    monkeypatch.setattr(survey, "TOKENS_PER_SHARD", 12)
    found = survey.survey(corpus, None, None, needs_test=False)
    assert found.sources == ["large", "middle"] and "2 largest sources" in found.notes()[-1]
    target = corpus.changed(text="repeat(concat(text, ' '), 2)")
    table = found.count(Grid(found.clock.cut([]), found.sources), target)
    assert table.cells[table.is_training].groupby("source")["tokens"].sum().tolist() == [3, 2, 5]
    assert table.shard_count == 2


def test_too_many_dates_are_refused(corpus, monkeypatch):
    monkeypatch.setattr(survey, "MAX_DATES", 2)
    with pytest.raises(InputError, match="over 2 different dates"):
        survey.survey(corpus, None, None, needs_test=False)
