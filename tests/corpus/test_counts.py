import dataclasses
import itertools
import random
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.sql import functions as F

import lnre_spark as lnre
from lnre_spark import Corpus, InputError
from lnre_spark.engine.estimates import estimated_tokens
from lnre_spark.engine.partitions import Partitions
from lnre_spark.formats import json_fields
from tests import plain


@pytest.fixture(scope="module")
def rows():
    draw = random.Random(1)
    words = ["b2b", "12", *(f"w{number}" for number in range(900))]
    weights = [1 / rank**1.2 for rank in range(1, len(words) + 1)]
    texts = [" ".join(draw.choices(words, weights, k=draw.randrange(30))) for _ in range(300)]
    return [(text, draw.choice(["a", "b", None])) for text in texts + texts[:20] + texts[:5]]


@pytest.fixture(scope="module")
def folder(rows, tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    for part in range(3):
        columns = map(list, zip(*rows[part::3], strict=True))
        pq.write_table(pa.table(list(columns), ["text", "source"]), folder / f"{part}.parquet")
    return folder


def classes(spectrum):
    return dict(zip(spectrum.m.tolist(), spectrum.counts.tolist(), strict=True))


@pytest.mark.parametrize("partitions", [Partitions(3), Partitions(6, fan_out=2)], ids=str)
def test_a_profile_equals_a_plain_count(spark, rows, folder, partitions, monkeypatch):
    monkeypatch.setattr(Partitions, "holding", lambda words: partitions)
    corpus = Corpus.read(spark, folder)
    result = lnre.profile(corpus)
    documents = [plain.words(text) for text, _ in rows]
    truth = plain.counts(documents)
    assert {row.word: (row.tf, row.df) for row in result.words.collect()} == truth
    assert classes(result.spectra.token) == Counter(tf for tf, _ in truth.values())
    assert result.top_words["word"].tolist() == sorted(truth, key=lambda w: (-truth[w][0], w))[:20]
    assert result.spectra.dropped_tokens == sum(text.split().count("12") for text, _ in rows)

    texts = [text for text, _ in rows if text]
    assert result.duplicates == len(texts) - len(set(texts))
    distinct = plain.counts([plain.words(text) for text in set(texts)])
    assert classes(result.deduplicated.document) == Counter(df for _, df in distinct.values())

    hashes = dict(corpus.documents().select("text", "document_hash").collect())
    for spectra, counts in ((result.spectra, truth), (result.deduplicated, distinct)):
        owners = [hashes[t] for t in set(texts) for w in set(plain.words(t)) if counts[w][1] == 1]
        expected = np.bincount(np.array(owners) % 256, minlength=256)
        assert spectra.hapaxes_by_bucket.tolist() == expected.tolist()
    tenth = [plain.words(text) for text in texts if (hashes[text] >> 32) % 100 < 10]
    assert result.self_check.set_index("percent")["tokens"][10] == sum(map(len, tenth))


def test_slices_past_the_fan_out(spark, rows, folder, monkeypatch):
    monkeypatch.setattr(Partitions, "holding", lambda words: Partitions(6, fan_out=2))
    counts = Corpus.read(spark, folder).count({"source": F.col("source")}, order=2)
    truth = Counter(
        (" ".join(pair), source)
        for text, source in rows
        for pair in itertools.pairwise(plain.words(text))
    )
    assert {(row.word, row.source): row.tf for row in counts.words().collect()} == truth


@pytest.mark.parametrize("options", [{}, {"where": "source = 'a'"}])
def test_nothing_is_saved_if_rows_went_missing(spark, rows, folder, options):
    whole = Corpus.read(spark, folder).origin
    short = dataclasses.replace(whole, frame=spark.read.parquet(str(folder / "0.parquet")))
    with pytest.raises(InputError, match=f"hold {len(rows)} rows, but {len(rows[::3])} were"):
        lnre.profile(Corpus(short, **options))


def test_a_frames_size_is_estimated_without_reading_its_text(spark, folder):
    stored = sum(path.stat().st_size for path in folder.iterdir())
    unreadable = spark.read.parquet(str(folder)).selectExpr("string(raise_error(text)) text")
    assert estimated_tokens(unreadable, None) == pytest.approx(stored / 1.5, rel=0.05)
    generated = spark.range(10).selectExpr("repeat('abc ', 1000) text")
    assert estimated_tokens(generated, None) == 10_000


def test_a_slice_may_have_any_name(spark):
    frame = spark.createDataFrame([("a", True), ("a b", False)], "text string, is_test boolean")
    rows = Corpus(frame).word_counts(["is_test"]).collect()
    assert sorted(map(tuple, rows)) == [("a", 1, 1, False), ("a", 1, 1, True), ("b", 1, 1, False)]


def test_a_field_that_starts_late_can_be_a_slice(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(json_fields, "_START_CHARACTERS", 10)
    (tmp_path / "a.jsonl").write_text('{"text": "a"}\n' * 5 + '{"text": "a", "kind": 7}\n')
    result = lnre.counts(Corpus.read(spark, tmp_path), by="kind")
    assert {row.kind: row.tf for row in result.words.collect()} == {None: 5, 7: 1}


def test_bigrams_of_a_token_a_row_are_refused_with_a_way_out(spark):
    tokens = [(doc, n // 3, n, f"w{n}") for doc in "ab" for n in reversed(range(6))]
    frame = spark.createDataFrame(tokens, "doc string, sentence int, position int, word string")
    with pytest.raises(InputError, match="single word") as refusal:
        Corpus(frame, text="word", id="doc").spectra(order=2)
    with pytest.raises(InputError, match="single word"):
        Corpus(frame, text="word", id="doc").word_counts(order=2)
    frame.createOrReplaceTempView("tokens")
    sentences = spark.sql("SELECT" + str(refusal.value).partition("SELECT")[2])
    bigrams = Corpus(sentences, id="doc").word_counts(order=2).collect()
    assert sorted(map(tuple, bigrams)) == [(f"w{n} w{n + 1}", 2, 2) for n in (0, 1, 3, 4)]


def test_what_is_no_table_is_refused_plainly():
    with pytest.raises(InputError, match="of type int"):
        Corpus(7)
