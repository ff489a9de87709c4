import datetime
import json
from collections import Counter

import pandas as pd
import pytest

from lnre_spark import Corpus, InputError, ngrams
from tests import plain
from tests.backoff import plain as backoff

START = datetime.date(2020, 1, 29)


@pytest.fixture(scope="module")
def rows(news):
    rows = pd.read_parquet(news).head(90)[["text", "source"]]
    days = [datetime.date(2020, 1, 1 + number // 3) for number in range(len(rows))]
    return rows.assign(date=days, sentences=rows["text"].map(plain.sentences))


@pytest.fixture(scope="module")
def corpus(spark, rows, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ngrams")
    rows.drop(columns="sentences").to_parquet(folder / "rows.parquet")
    return Corpus.read(spark, folder / "rows.parquet", scratch=folder / "scratch")


@pytest.fixture(scope="module")
def study(corpus):
    train = {"<b>late": "date >= '2020-01-15'"}
    return ngrams(corpus, test_from=START, size=300, cutoffs="0-0,1-2", train=train, arpa=True)


def sentences(rows):
    return [words for document in rows["sentences"] for words in document]


def assert_plain(row, train, test, vocabulary, smoothing="kn"):
    cutoffs = tuple(map(int, row["cutoffs"].split("-")))
    truth = backoff.evaluate(backoff.Model(train, cutoffs, smoothing, vocabulary), test)
    assert {name: row[name] for name in truth} == pytest.approx(truth, rel=1e-6)
    assert row["tokens"] == sum(map(len, train))


def test_training_sets_share_the_vocabulary_and_the_test_text(study, rows):
    train, test = rows[rows["date"] < START], sentences(rows[rows["date"] >= START])
    tf = Counter(word for words in sentences(train) for word in words)
    vocabulary = sorted(tf, key=lambda word: (-tf[word], word))[:300]
    sets = {"all": train, "<b>late": train[train["date"] >= datetime.date(2020, 1, 15)]}
    assert study.coverage["training"].tolist() == ["all", "all", "<b>late", "<b>late"]
    for row in study.coverage.to_dict("records"):
        assert_plain(row, sentences(sets[row["training"]]), test, vocabulary)


def test_the_best_model_for_a_budget(study):
    table = study.coverage
    for row in table.itertuples():
        fitting = table[table["bytes"] <= row.bytes]
        assert study.best(row.bytes)["perplexity"] == fitting["perplexity"].min()
        assert row.best_for_size == (row.perplexity == fitting["perplexity"].min())
    assert study.best(10) is None


@pytest.mark.parametrize("order", [2, 3])
def test_growth_starts_from_the_training_texts_spectra(study, rows, order):
    train = rows[rows["date"] < START]
    tf = Counter(word for words in sentences(train) for word in words)
    vocabulary = set(sorted(tf, key=lambda word: (-tf[word], word))[:300])

    def grams(words):
        words = backoff.padded(words, vocabulary)[1:-1]
        return [words[i : i + order] for i in range(len(words) - order + 1)]

    truth = plain.counts(
        [[g for words in each for g in grams(words)] for each in train["sentences"]]
    )
    spectra = study.models.spectra[order]
    found = dict(zip(spectra.document.m.tolist(), spectra.document.counts.tolist(), strict=True))
    assert found == Counter(df for _, df in truth.values())
    growth = study.growth[study.growth["order"] == order]
    assert growth["ngrams"].iloc[0] == pytest.approx(len(truth))
    assert growth["ngrams"].is_monotonic_increasing and growth["coverage"].is_monotonic_increasing


def test_saved_files(study, tmp_path):
    study.save(tmp_path)
    names = {path.name for path in tmp_path.glob("[!.]*")}
    assert names - {"report.html", "summary.json", "coverage.csv", "growth.csv"} == {
        "model-0-0.arpa",
        "model-1-2.arpa",
    }
    table = pd.read_csv(tmp_path / "coverage.csv")
    fixed = "cutoffs bigrams trigrams pct_3g pct_2g pct_1g pct_oov perplexity perplexity_with_oov"
    assert list(table.columns[:9]) == fixed.split()
    assert table.filter(like="pct_").sum(axis=1).tolist() == pytest.approx([100] * 4)
    assert len(backoff.Arpa(tmp_path / "model-1-2.arpa").vocabulary) == 300
    assert json.loads((tmp_path / "summary.json").read_text())["documents"] == 84
    assert "<b>late" not in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_standard_comparisons(corpus, rows):
    options = {"order": 2, "cutoffs": "0", "smoothing": "katz", "compare": "amount,date,source"}
    table = ngrams(corpus, test_from=START, **options).coverage
    train, test = rows[rows["date"] < START], sentences(rows[rows["date"] >= START])
    tokens = table.groupby("kind")["tokens"]
    assert tokens.sum()["date"] == tokens.sum()["all"]
    assert (tokens.size()["date"], tokens.size()["amount"]) == (4, 3)
    row = table[table["kind"] == "source"].iloc[0]
    part = train[train["source"] == row["training"].removeprefix("source ")]
    vocabulary = {word for words in sentences(train) for word in words}
    assert_plain(row, sentences(part), test, vocabulary, "katz")


def test_f9_tiny_text_and_a_foreign_vocabulary_are_named(spark, tmp_path):
    train, test = (spark.createDataFrame([(t,)], "text string") for t in ("a b c! a b d", "a X"))
    (tmp_path / "words.txt").write_bytes(b"\xef\xbb\xbfA\r\nx\r\n<UNK>\r\n")
    study = ngrams(Corpus(train), test=test, vocab=tmp_path / "words.txt", budget=10)
    assert study.coverage["pct_oov"].tolist() == [50] * 4
    for text in (repr(study), study._repr_html_()):
        assert "discounts of order 1 and 2 and 3 cannot be estimated" in text
        assert "100% of the training tokens are outside the vocabulary" in text
        assert "None fits 10 bytes" in text


@pytest.mark.slow
def test_a_test_text_without_words_is_refused(corpus, spark):
    with pytest.raises(InputError, match="the test text holds no words"):
        ngrams(corpus, test=spark.createDataFrame([("12 34",)], "text string"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 5, "vocab": ["a"]}, "give one of them"),
        ({"size": 0}, "size=0 is not"),
        ({"vocab": ["<s>"]}, "holds no words"),
        ({"smoothing": "witten-bell"}, "kn, katz"),
        ({"order": 6}, "from 1 to 5"),
        ({"compare": "season"}, "amount, date, source"),
        ({"train": ["date >= '2020'"]}, "write it as in"),
    ],
)
def test_bad_options_are_refused_before_counting(corpus, options, message):
    with pytest.raises(InputError, match=message):
        ngrams(corpus, **options)
