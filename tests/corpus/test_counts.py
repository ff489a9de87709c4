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
