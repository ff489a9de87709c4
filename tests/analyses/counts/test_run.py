import json

import pandas as pd
import pytest

from lnre_spark import Corpus, InputError, counts
from lnre_spark.analyses.counts import sliced
from lnre_spark.corpus import word_lists

ROWS = [
    ("a a b", "2024-01-01", "007"),
    ("a c", "2024-01-11", "007"),
    ("b b", "2024-02-10", "x"),
    ("a d", None, "x"),
    ("", "2023-01-01", "x"),
]


@pytest.fixture(scope="module")
def corpus(spark):
    return Corpus(spark.createDataFrame(ROWS, "text string, date string, source string"))


def test_slices_weights_and_a_lists_curve(corpus, tmp_path):
    result = counts(corpus, by=["month", "source"], half_life="10d", vocab=["a", "b", "Z"])
    assert set(map(tuple, result.words.collect())) == {
        ("a", 3, 2, 2 / 16 + 1 / 8, "2024-01", "007"),
        ("b", 1, 1, 1 / 16, "2024-01", "007"),
        ("c", 1, 1, 1 / 8, "2024-01", "007"),
        ("b", 2, 1, 2, "2024-02", "x"),
        ("a", 1, 1, 0, None, "x"),
        ("d", 1, 1, 0, None, "x"),
    }
    assert result.given.curve["oov_rate"].tolist() == [1, 0, 0]
    assert "Undated documents: 1" in repr(result) and "capitals" not in repr(result)

    result.save(tmp_path)
    assert set(pd.read_parquet(tmp_path / "words.parquet")["source"]) == {"007", "x"}
    assert (tmp_path / "spectra.csv").read_text().splitlines() == [
        "month,source,m,Vm,Vm_documents",
        ",x,1,2,2",
        *("2024-01,007,1,2,2", "2024-01,007,2,0,1", "2024-01,007,3,1,0"),
        *("2024-02,x,1,0,1", "2024-02,x,2,1,0"),
    ]
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert [summary[name] for name in ("documents", "tokens", "types", "slices")] == [4, 9, 4, 3]


def test_without_slices(corpus, tmp_path):
    result = counts(corpus)
    assert result.top_words.to_numpy().tolist() == [
        ["a", 4, 3],
        ["b", 3, 2],
        ["c", 1, 1],
        ["d", 1, 1],
    ]
    result.save(tmp_path)
    lines = (tmp_path / "spectra.csv").read_text().split()
    assert lines == ["m,Vm,Vm_documents", "1,2,2", "2,0,1", "3,1,1", "4,1,0"]


def test_bigrams_in_partitioned_parquet(spark, corpus, tmp_path):
    counts(corpus.changed(where="date is not null"), by="month", order=2).save(tmp_path)
    assert (tmp_path / "words.parquet" / "month=2024-02").is_dir()
    saved = spark.read.parquet(str(tmp_path / "words.parquet")).select("month", "word", "tf")
    assert sorted(map(tuple, saved.collect())) == [
        *(("2024-01", gram, 1) for gram in ("a a", "a b", "a c")),
        ("2024-02", "b b", 1),
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"half_life": "3"}, "length of time"),
        ({"test_from": "2024"}, "give vocab="),
        ({"by": ["split(text, ' ')"]}, "not one value a document"),
        ({"by": ["day", "source"]}, "by='day,source' makes over 4 slices"),
        ({"vocab": list("abc")}, "vocab= holds 3 words; keep at most 2"),
    ],
)
def test_bad_options_are_refused_before_counting(corpus, options, message, monkeypatch):
    monkeypatch.setattr(sliced, "MAX_SLICES", 4)
    monkeypatch.setattr(word_lists, "MOST_WORDS", 2)
    monkeypatch.delattr(Corpus, "counted")
    with pytest.raises(InputError, match=message):
        counts(corpus, **options)


def test_one_stray_date_leaves_the_weights_alone(spark):
    rows = [("a", f"2024-01-{day:02}") for day in range(1, 31)]
    rows += [("mistyped", "2042-01-15"), ("unknown", "9999-12-31")]
    result = counts(Corpus(spark.createDataFrame(rows, "text string, date string")), half_life="1d")
    weights = {row.word: row.weight for row in result.words.collect()}
    assert weights == {"a": pytest.approx(2), "mistyped": 1, "unknown": 0}
    assert (str(result.newest), result.totals["undated_documents"]) == ("2024-01-30", 1)
