"""mypy checks a user's script."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
SCRIPT = """
from typing import assert_type

import lnre_spark as lnre
from pyspark.sql import SparkSession

def main(spark: SparkSession) -> None:
    corpus = lnre.Corpus.read(spark, "news.parquet", dedup=True, scratch="scratch")
    assert_type(corpus, lnre.Corpus)
    assert_type(lnre.profile(corpus, at=["3x", 5e8]).spectra, lnre.Spectra)
    assert_type(lnre.vocab(corpus=corpus, half_life="1y", test=corpus).words, tuple[str, ...])
    assert_type(lnre.fit(corpus.spectra().token, "zm"), lnre.Fit)
    lnre.productivity(corpus, {"re": "^re"}, by="source").save("out")
    lnre.refresh("news", store="store", dedup=True, spark=spark)
    lnre.fit_file("a.spc", model="zm", fixed={"alpha": 0.5})

    lnre.vocab(corpus, sise=5)  # wrong
    lnre.vocab(corpus, size=[5])  # wrong
    lnre.profile(3)  # wrong
    lnre.profile(corpus).wrods  # wrong
    lnre.refresh("news")  # wrong
    lnre.fit_file("a.spc", m_max="all")  # wrong
    lnre.porfile  # wrong
    lnre.Corpus(spark.range(1), txt="a")  # wrong
    lnre.Corpus.read(spark, "a", dedup="yes")  # wrong
"""


@pytest.mark.slow
def test_mypy_finds_the_wrong_lines_and_no_others(tmp_path):
    pytest.importorskip("mypy")
    (script := tmp_path / "script.py").write_text(SCRIPT)
    done = subprocess.run(
        [sys.executable, "-m", "mypy", script],
        cwd=ROOT,  # for the cache that `make lint` left
        env=os.environ | {"MYPYPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    found = {int(line) for line in re.findall(r"script\.py:(\d+): error", done.stdout)}
    wrong = {n for n, line in enumerate(SCRIPT.split("\n"), 1) if line.endswith("# wrong")}
    assert found == wrong, done.stdout + done.stderr
