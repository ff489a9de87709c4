"""The time that the protocol of "Words and Echoes" takes, or its findings on the shared corpora.

python -m benchmarks.evaluate time|findings
"""

import argparse

import pandas as pd
from pyspark.sql import SparkSession

from benchmarks.forecast_corpora import SHARED
from benchmarks.harness import peak_memory, timed, verdict
from benchmarks.inputs import shared
from lnre_spark.analyses.evaluate.run import evaluate
from lnre_spark.corpus.corpus import Corpus
from lnre_spark.engine.session import embedded_session
from lnre_spark.evaluation.findings import ECHO, PLAIN


def time(spark: SparkSession) -> None:
    """20 samples of 1M + 3M tokens out of 33M, with every method and the scrambled control."""
    corpus = Corpus.read(spark, shared("au_pm_transcripts"))
    evaluate(corpus, samples=1, training=10_000)
    with peak_memory() as peaks:
        seconds, _ = timed(lambda: evaluate(corpus), runs=1, warm_ups=0)
    verdict("seconds, warm", seconds, at_most=60)
    verdict("GB on the driver", peaks["driver"], at_most=2)


def findings(spark: SparkSession) -> None:
    methods = [*PLAIN, *ECHO, "partition-gigp"]
    results = {name: evaluate(Corpus.read(spark, shared(name)), methods=methods) for name in SHARED}
    table = {
        name: each.findings.set_index("finding")["confirmed"] for name, each in results.items()
    }
    print(pd.DataFrame(table).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("time", "findings"))
    work = {"time": time, "findings": findings}[parser.parse_args().what]
    with embedded_session() as session:
        work(session)
