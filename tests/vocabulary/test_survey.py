import pytest

from lnre_spark import Corpus, InputError
from lnre_spark.corpus import sizes
from lnre_spark.vocabulary import survey
from lnre_spark.vocabulary.slicing import Slicing

ROWS = [
    ("a", "2024-01-01", "small"),
    ("a b c", "2024-01-02", "large"),
    ("a b", "2024-01-03", "middle"),
    ("a b c d", None, None),
]


@pytest.fixture(scope="module")
def corpus(spark):
    return Corpus(spark.createDataFrame(ROWS, "text string, date string, source string"))


@pytest.mark.slow
def test_small_sources_are_counted_as_one(corpus, monkeypatch):
    monkeypatch.setattr(sizes, "MAX_SOURCES", 2)
    found = survey.Survey.of_all(corpus)
    assert found.sources == ["large", "middle"] and "largest sources" in found.notes()[-1]
    table = found.count(Slicing(found.clock.cut([]), found.sources))
    assert table.slices.groupby("source")["tokens"].sum().tolist() == [3, 2, 5]


def test_too_many_dates_are_refused(corpus, monkeypatch):
    monkeypatch.setattr(survey, "MAX_DATES", 2)
    with pytest.raises(InputError, match="over 2 different dates"):
        survey.Survey.of_all(corpus)
