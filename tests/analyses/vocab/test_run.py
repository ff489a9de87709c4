import datetime
import json

import pandas as pd
import pytest

from lnre_spark import Corpus, InputError, vocab
from tests.vocabulary import plain

SIZE = 500


@pytest.fixture(scope="module")
def rows():
    return plain.planted(drift=0.2, source=0.1)


@pytest.fixture(scope="module")
def corpus(spark, rows, tmp_path_factory):
    return plain.read(spark, plain.written(rows, tmp_path_factory.mktemp("vocab")))


@pytest.fixture(scope="module")
def default(corpus):
    return vocab(corpus, size=SIZE, cmu=True)


@pytest.mark.slow
def test_the_reported_gain_is_that_of_a_list_made_without_the_test_text(default, corpus, rows):
    start = plain.newest_date(rows)
    training = [row for row in rows if row["date"] < start]
    test = rows[len(training) :]
    blind = vocab(corpus.changed(where=f"date < '{start}'"), size=SIZE)
    frequent = plain.ranked(plain.counted(training))[:SIZE]
    gain = 1 - plain.missed(blind.words, test) / plain.missed(frequent, test)
    assert str(start) in default.trial_text
    assert default.gain.value == pytest.approx(gain, abs=0.01) and gain > 0.1
    assert default.trial.rate(SIZE, -1).value == plain.rate(frequent, test)
    assert default.trial.rates.min() >= plain.rate(plain.counted(training), test)


def test_saved_files(default, rows, tmp_path):
    default.save(tmp_path)
    words, counts = (tmp_path / "vocab.txt").read_text().split("\n")[:-1], plain.counted(rows)
    ranking = pd.read_parquet(tmp_path / "ranking.parquet").sort_values("rank")
    assert words == list(default.words) == ranking["word"].tolist()[:SIZE]
    assert ranking["rank"].tolist() == list(range(1, len(counts) + 1))
    assert dict(zip(ranking["word"], ranking["tf"], strict=True)) == counts
    assert (tmp_path / "cmu.vocab").read_text().split() == sorted(words)
    assert "1994 recognizer" in (tmp_path / "report.html").read_text(encoding="utf-8")
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["tokens"], summary["types"], summary["size"]) == (200_000, len(counts), SIZE)


@pytest.mark.slow
def test_the_leaky_capacitor(corpus, rows):
    result = vocab(corpus, size=SIZE, leak="1%")
    weights = plain.counted(rows, lambda row: 0.99 ** ((rows[-1]["date"] - row["date"]).days / 7))
    assert list(result.words) == plain.ranked(weights)[:SIZE]


@pytest.mark.parametrize("year", [2061, 9999])
@pytest.mark.slow
def test_a_few_wrong_dates_do_not_upset_a_decay(spark, rows, tmp_path, year):
    wrong = [
        {"text": "w0", "date": datetime.date(each, 12, 31), "source": "a"} for each in (202, year)
    ]
    corpus = plain.read(spark, plain.written(rows + wrong, tmp_path))
    result = vocab(corpus, size=SIZE, half_life="10d")
    weights = plain.counted(rows, lambda row: 0.5 ** ((rows[-1]["date"] - row["date"]).days / 10))
    assert set(result.words) == set(plain.ranked(weights)[:SIZE])
    assert f"far from all others: {2 if year < 9999 else 1}." in repr(result)
    assert result.totals["undated_documents"] == (1 if year == 9999 else 0)


def test_copies_of_the_trials_documents_count_only_in_the_saved_list(spark, rows, tmp_path):
    start = plain.newest_date(rows)
    test = [row for row in rows if row["date"] >= start]
    copies = [row | {"date": None} for row in test[:40]]
    corpus = plain.read(spark, plain.written(rows + copies, tmp_path))
    result = vocab(corpus, size=SIZE, ranking="frequency")
    blind = plain.ranked(plain.counted(rows[: -len(test)]))[:SIZE]
    assert result.oov_rate.value == plain.rate(blind, test)
    assert list(result.words) == plain.ranked(plain.counted(rows + copies))[:SIZE]
    assert result.totals["copies"] == 40 and "from all the text" in repr(result)

    chosen = vocab(corpus, size=SIZE, ranking="frequency", test_from=start)
    assert list(chosen.words) == blind and chosen.oov_rate.value == result.oov_rate.value


@pytest.mark.slow
def test_a_target_inside_the_corpus_is_not_tried_on_itself(spark):
    rows = [(f"common own{number}", "ab"[number % 2]) for number in range(40)]
    frame = spark.createDataFrame(rows, "text string, source string").coalesce(1)
    corpus = Corpus(frame, tokenizer="whitespace")
    result = vocab(corpus, size=21, target=frame.where("source = 'b'"))
    assert set(result.words) == {"common", *(f"own{number}" for number in range(1, 40, 2))}
    assert result.oov_rate.value == 0.5 and 0 < result.totals["copies"] < 20


def test_a_window_a_rate_and_required_words(corpus, rows):
    result = vocab(corpus, window="100d", oov_rate="12%", include=["zz", "w0"], test_from="2023-07")
    training = [row for row in rows if str(row["date"]) < "2023-07"]
    recent = plain.counted(training, lambda row: (training[-1]["date"] - row["date"]).days < 100)
    best = sorted(plain.ranked(plain.counted(training)), key=lambda word: -recent[word])
    test, size = rows[len(training) :], result.size - 1
    assert list(result.words) == [*best[:size], "zz"]
    assert plain.rate(best[:size], test) <= 0.12 < plain.rate(best[: int(0.98 * size)], test)


def test_a_mixture_follows_its_target(corpus, tmp_path):
    others = plain.planted(600, drift=0.2, source=0.1, seed=1)
    target = [row for row in others if row["source"] == "b" and row["date"].year < 2021]
    result = vocab(corpus, target=plain.written(target, tmp_path), slopes=(100, 5, 1.2))
    assert result.method.largest()["component"].iloc[0] == "b, older text"
    assert result.size == result.projection["midway"].idxmin()
    assert result.words.index("sb-0") < result.words.index("sa-0") and result.gain.low > 0
    assert "your recognizer" in repr(result) and "The mixture" in result._repr_html_()


@pytest.mark.slow
def test_without_dates_it_loses_nothing_on_unchanging_text(spark, tmp_path):
    rows, fresh = plain.planted(), plain.planted(seed=1)
    result = vocab(plain.read(spark, plain.written(rows, tmp_path, leave_out=["date"])), size=1000)
    frequent = plain.ranked(plain.counted(rows))[:1000]
    assert result.trial_text == "documents drawn at random"
    assert plain.missed(result.words, fresh) < 1.02 * plain.missed(frequent, fresh)


def test_one_document_with_ties_markers_and_tokens_that_fit_no_line(spark):
    tokens = [*"cbadd", *["<s>", "\n", " ", "x\ty"] * 3]
    corpus = Corpus(spark.createDataFrame([(tokens,)], "text array<string>"))
    result = vocab(corpus, size=2)
    assert result.words == ("d", "a") and "too few documents" in result._repr_html_()
    with pytest.raises(InputError, match="above the 4 different words"):
        vocab(corpus, size=5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 5, "oov_rate": 0.1}, "one of them"),
        ({"size": 2.5}, "whole number"),
        ({"size": 10_000_001}, "from 1 to 10,000,000"),
        ({"ranking": "best"}, "use one of auto"),
        ({"window": "1y", "leak": "1%"}, "window= and leak="),
        ({"ranking": "window", "half_life": "1y"}, "different rankings"),
        ({"size": 1, "include": ["a", "b"]}, "include= holds 2"),
        ({"test_from": "March"}, "not a date"),
    ],
)
def test_bad_options(corpus, options, message):
    with pytest.raises(InputError, match=message):
        vocab(corpus, **options)


@pytest.mark.slow
def test_beats_the_tuned_recipes_on_the_beige_book(spark, shared):
    result = vocab(Corpus.read(spark, shared / "corpora" / "beige_book.parquet"), size=5000)
    assert result.trial_text == "the text from 2018-03-07 on"
    assert result.trial.rate(5000, -1).value == pytest.approx(0.01921, abs=0.00003)
    assert result.gain.value > result.trial.gain(5000, 1).value > 0.24
