import random
from collections import Counter

import pytest
from pyspark.sql import functions as F

from lnre_spark import Corpus, InputError
from lnre_spark.engine.partitions import Partitions
from tests import plain


def ngrams_in(text, order):
    return [
        " ".join(words[start : start + order])
        for words in plain.sentences(text)
        for start in range(len(words) - order + 1)
    ]


def as_dict(counts):
    rows = counts.collect()
    assert len({row.word for row in rows}) == len(rows)
    return {row.word: (row.tf, row.df) for row in rows}


@pytest.fixture(scope="module")
def texts():
    draw = random.Random(0)
    words = ["the", "of", "né", "Cat.", "Dogs!", *(f"w{number}" for number in range(60))]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    return ["", None, *(" ".join(draw.choices(words, weights, k=size)) for size in range(1, 200))]


@pytest.fixture
def corpus(spark, texts, monkeypatch):
    monkeypatch.setattr(Partitions, "holding", lambda words: Partitions(3))
    rows = [(text, "ab"[number % 2]) for number, text in enumerate(texts)]
    return Corpus(spark.createDataFrame(rows, "text string, source string"))


@pytest.mark.parametrize("order", [2, 5])
def test_counts_equal_a_plain_count(corpus, texts, order):
    truth = plain.counts([ngrams_in(text or "", order) for text in texts])
    assert as_dict(corpus.word_counts(order=order)) == truth


def test_spectra_equal_a_plain_count(corpus, texts):
    truth = plain.counts([ngrams_in(text or "", 3) for text in texts]).values()
    spectra = corpus.spectra(order=3)
    for side, spectrum in enumerate((spectra.token, spectra.document)):
        found = dict(zip(spectrum.m.tolist(), spectrum.counts.tolist(), strict=True))
        assert found == Counter(pair[side] for pair in truth)
    assert (spectra.order, spectra.documents, spectra.empty_documents) == (3, 199, 2)
    assert spectra.hapaxes_by_bucket.sum() == spectra.document.Vm(1)


def test_slices_and_a_vocabulary(corpus, texts):
    def known(name):
        return " ".join(word if word in ("the", "né") else "<unk>" for word in name.split())

    counts = corpus.word_counts(["source"], order=2, vocab=["the", "né", "absent"])
    truth = plain.counts([list(map(known, ngrams_in(text or "", 2))) for text in texts[1::2]])
    assert as_dict(counts.where(F.col("source") == "b")) == truth


def test_f17_ngrams_cross_neither_rows_nor_sentences(spark):
    rows = [("x", "a b"), ("x", "c d"), ("y", "a b! c d")]
    corpus = Corpus(spark.createDataFrame(rows, "key string, text string"), id="key")
    assert as_dict(corpus.word_counts(order=2)) == {"a b": (2, 2), "c d": (2, 2)}


def test_ready_tokens_with_spaces_stay_apart(spark):
    rows = [(["a b", "c"],), (["a", "b c"],), (["a\\", None, "b c"],), (["short"],)]
    counts = Corpus(spark.createDataFrame(rows, "text array<string>")).word_counts(order=2)
    assert sorted(as_dict(counts)) == [r"a b\ c", r"a\ b c", r"a\\ b\ c"]


def test_few_documents_are_also_counted_as_passages(spark, texts):
    book = spark.createDataFrame([(" ".join(texts[2:]),)], "text string")
    spectra = Corpus(book).spectra(order=2)
    assert spectra.passages.documents > 100
    assert spectra.passages.token.counts.tolist() == spectra.token.counts.tolist()


def test_texts_shorter_than_n_have_an_empty_spectrum(spark):
    spectra = Corpus(spark.createDataFrame([("a b",)], "text string")).spectra(order=3)
    assert (spectra.token.N, spectra.token.V, spectra.documents) == (0, 0, 1)


@pytest.mark.parametrize("order", [0, 6, 2.5])
def test_other_orders_are_refused(corpus, order):
    with pytest.raises(InputError, match="from 1 to 5"):
        corpus.spectra(order=order)
