"""Faults that users of similar programs have met, where no one module's tests cover them."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lnre_spark as lnre


def test_a_sample_without_hapaxes_is_interpolated_but_not_fitted():
    spectrum = lnre.Spectrum([5, 9], [5, 3])
    assert (spectrum.N, spectrum.V) == (52, 8)
    assert spectrum.EV(26) == pytest.approx(8 - 5 / 2**5 - 3 / 2**9)
    with pytest.raises(lnre.NothingToFit, match="no hapaxes"):
        lnre.fit(spectrum)


def test_a_handful_of_types_has_the_same_outcome_every_time():
    result = lnre.fit(lnre.Spectrum([1, 2, 5], [4, 2, 1]), "zm")
    first, second = (lnre.bootstrap(result, 20, seed=1) for _ in range(2))
    assert first.failed == second.failed > 0  # samples with too few types were drawn again
    assert first.replicates.equals(second.replicates)
    assert len(first.replicates.dropna()) == 20


def test_a_bootstrap_gives_up_where_most_samples_leave_nothing_to_fit():
    result = lnre.fit(lnre.Spectrum([1, 2, 5], [4, 2, 1]), "zm", alpha=0.1, B=0.9)
    with pytest.raises(lnre.NothingToFit, match=r"21 of \d+ samples"):
        lnre.bootstrap(result, 20, seed=1)


def test_words_that_look_like_missing_values_survive_a_word_list(tmp_path):
    words = ["null", "NA", "nan", "None", "007"]
    lnre.write_vocabulary(words, tmp_path / "a.txt")
    assert lnre.read_vocabulary(tmp_path / "a.txt") == words


@pytest.mark.parametrize(
    ("text", "word"), [("İstanbul istanbul", "istanbul"), ("ΟΔΟΣ οδος", "οδος")]
)
def test_words_ngrams_and_classes_are_lower_cased_alike(spark, text, word):
    corpus = lnre.Corpus(spark.createDataFrame([(text,)], "text string"))
    assert [tuple(row) for row in corpus.word_counts().collect()] == [(word, 2, 1)]
    assert f"{word} {word}" in [row.word for row in corpus.word_counts(order=2).collect()]
    listed = lnre.productivity(corpus, in_list={"listed": text.split()[:1]}).table
    assert listed.loc["listed", ["tokens", "types"]].tolist() == [2, 1]


def test_the_last_nanosecond_of_a_month_is_counted_in_it(spark, tmp_path):
    dates = pa.array([1706745599_999999999], pa.timestamp("ns", "UTC"))
    pq.write_table(pa.table({"text": ["a"], "date": dates}), tmp_path / "a.parquet")
    assert lnre.Corpus.read(spark, tmp_path).word_counts(["month"]).first().month == "2024-01"


def test_awkward_sources_stay_text_in_every_file(spark, tmp_path):
    sources = ["=1+1", "<b>$x^$", 'it\'s "a" `b` \\', "a/b=c%20", "中文", "NA"]
    rows = [(f"a b{n}", source) for n, source in enumerate(sources)]
    corpus = lnre.Corpus(spark.createDataFrame(rows, "text string, source string"))
    lnre.counts(corpus, by="source").save(tmp_path)
    words = spark.read.parquet(str(tmp_path / "words.parquet"))
    assert {row.source for row in words.collect()} == set(sources)
    assert "\n'=1+1," in (tmp_path / "slices.csv").read_text(encoding="utf-8")
    assert "&lt;b&gt;$x^$" in (tmp_path / "report.html").read_text(encoding="utf-8")
