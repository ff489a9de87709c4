import json

import numpy as np
import pandas as pd
import pytest

from lnre_spark.analyses.evaluate.drawing import draw_pool, is_far_below
from lnre_spark.analyses.evaluate.run import evaluate
from lnre_spark.cli.arguments import parse
from lnre_spark.corpus.corpus import Corpus
from lnre_spark.errors import InputError
from lnre_spark.evaluation.methods import METHODS
from lnre_spark.evaluation.tally import Tally

QUICK = {"samples": 2, "methods": ["forecast"], "control": False}


@pytest.fixture(scope="module")
def corpus(spark, news):
    return Corpus.read(spark, news)


def test_the_whole_experiment_and_its_files(corpus, tmp_path):
    result = evaluate(corpus, samples=3)
    result.save(tmp_path / "out")
    errors = pd.read_csv(tmp_path / "out" / "errors.csv")
    types = errors[errors["quantity"] == "types"]
    assert len(types.dropna(subset="error")) == 3 * 2 * len(METHODS) * 3
    assert types["tokens"].min() == result.spectra.token.N // 5
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert summary["overlapping"]
    assert len(summary["findings"]) == 11
    report = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert all(f"Figure {number}" in report for number in range(1, 6))
    assert "repeated splits" in repr(result)


def test_a_small_file_gives_what_its_rows_give(spark, corpus, news):
    rows, options = Corpus(spark.read.parquet(news)), QUICK | {"order": 2}
    assert is_far_below(corpus, 10**7) and not is_far_below(rows, 10**7)
    drawn_first, counted_first = (evaluate(each, **options) for each in (corpus, rows))
    pd.testing.assert_frame_equal(drawn_first.errors, counted_first.errors)
    assert drawn_first.spectra.token == counted_first.spectra.token


def test_a_drawn_pool_does_not_depend_on_partitions(spark, news):
    frame, options = spark.read.parquet(news), QUICK | {"control": True, "training": 3000}
    one, many = (
        evaluate(Corpus(frame.repartition(parts)), chronological=True, order=2, **options)
        for parts in (1, 3)
    )
    pd.testing.assert_frame_equal(one.errors, many.errors)
    assert "3,000 2-grams to train on and 9,000 to test on. They do not overlap" in repr(one)
    assert "earliest first" in one._repr_html_()


@pytest.mark.parametrize(
    "options, message",
    [
        ({"methods": ["zipf"]}, "'zipf' is unknown; use one of zm"),
        ({"factors": [0, 2]}, "from 0.001"),
        ({"factors": [1e4]}, "too few to test a factor of 10000"),
        ({"training": 10**6}, "lower training="),
        ({"training": 4 * 10**7}, "above the limit"),
        ({"order": 9}, "from 1 to 5"),
    ],
)
def test_refusals_name_the_cause(corpus, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(corpus, **QUICK | options)


@pytest.mark.parametrize(
    "texts, options, message",
    [
        (["", " "], {}, "holds no words"),
        (["one long book " * 999], {}, "cut long documents"),
        (["a b"] * 999, {"order": 3}, "0 n-grams are too few"),
        (["a b"] * 999, {}, "no method could predict"),
        (["a b"], {"chronological": True}, "needs dates"),
    ],
)
def test_corpora_that_allow_no_experiment(spark, texts, options, message):
    corpus = Corpus(spark.createDataFrame([(text,) for text in texts], "text string"))
    with pytest.raises(InputError, match=message):
        evaluate(corpus, **QUICK | options)


def test_options_as_typed():
    line = "evaluate c --out o --factors 1,3x,10 --training 50k --no-control --methods zm,heaps"
    options = parse(line.split())[1]
    assert (options["factors"], options["training"]) == ([1, 3, 10], 50_000)
    assert (options["control"], options["methods"]) == (False, ["zm", "heaps"])


def test_spark_and_the_pool_find_the_same_codes(spark):
    texts = ["b2b x9 x9 plain 4x4", "b2b ж1 a-1 word"]
    corpus = Corpus(spark.createDataFrame([(text,) for text in texts], "text string"))
    tally = Tally(draw_pool(corpus, 1, seed=0, order=1), np.arange(2))
    tally.read_to([9])
    assert corpus.spectra().coded_hapaxes == tally.spectra().coded_hapaxes == 3
