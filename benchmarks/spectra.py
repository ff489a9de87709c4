"""`spectra()` beside DuckDB, Polars and Spark SQL, warm, and the whole `lnre profile` command.

Name the parts to run: peers, languages, command, memory (default: all).
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil
from pyspark.sql import SparkSession

from benchmarks import inputs, peers
from benchmarks.harness import (
    LNRE,
    command_seconds,
    peak_memory,
    spark_start_up_seconds,
    timed,
    verdict,
)
from lnre_spark import Corpus
from lnre_spark.engine.jvm import embedded_settings
from lnre_spark.engine.session import embedded_session


def ours(spark: SparkSession, path: Path) -> tuple[float, tuple]:
    seconds, spectra = timed(lambda: Corpus.read(spark, path).spectra(), runs=5, warm_ups=3)
    print(f"{path.name}: {spectra.token.N:,} tokens, {spectra.token.V:,} types, {seconds:.2f} s")
    return seconds, peers.as_dicts(spectra)


def against(name: str, peer: Callable, mine: tuple, at_least: float, runs: int = 2) -> None:
    seconds = []
    for _ in range(runs):
        took, result = timed(peer, runs=1, warm_ups=0)
        assert result == mine[1], f"{name} gives other spectra"
        seconds.append(took)
    verdict(f"  {name} {min(seconds):.2f} s, times ours", min(seconds) / mine[0], at_least=at_least)


def beside_peers(spark: SparkSession) -> None:
    def discard(batches: Iterator) -> Iterator:
        yield from (batch for batch in batches if False)

    path = inputs.eight_files()
    mine = ours(spark, path)
    texts = spark.read.parquet(str(path)).select("text")
    floor, _ = timed(lambda: texts.mapInArrow(discard, "text string").count())
    verdict(f"  floor {floor:.2f} s; ours, times that", mine[0] / floor, at_most=1.5)
    against("DuckDB", lambda: peers.by_duckdb(path), mine, 3)
    against("Polars", lambda: peers.by_polars(path), mine, 3)
    against("Spark SQL", lambda: peers.by_spark_sql(spark, path), mine, 6, runs=1)


def languages(spark: SparkSession) -> None:
    for path in map(inputs.shared, ("eltec_de", "ruslit_ru")):
        against("DuckDB", lambda path=path: peers.by_duckdb(path), ours(spark, path), 2)
    path = inputs.one_row_group()
    ours(spark, path)
    psutil.cpu_percent(percpu=True)
    Corpus.read(spark, path).spectra()
    print(f"  cores busy: {psutil.cpu_percent(percpu=True)} %")


def memory(spark: SparkSession) -> None:
    for path in (inputs.web_like(), inputs.books(200)):
        start = time.perf_counter()
        with peak_memory() as peaks:
            spectra = Corpus.read(spark, path).spectra()
        size = f"{spectra.token.V:,} types in {spectra.documents:,} documents"
        took = time.perf_counter() - start
        verdict(f"{path.name}: {size}, {took:.1f} s; worker GB", peaks["worker"], at_most=1)


def command() -> None:
    with tempfile.TemporaryDirectory() as out:
        arguments = LNRE, "profile", inputs.shared("au_pm_transcripts"), "--out", out
        start_up = min(spark_start_up_seconds() for _ in range(2))
        whole = min(command_seconds(*arguments) for _ in range(2))
    name = f"lnre profile {whole:.1f} s, Spark's start-up {start_up:.1f} s, difference"
    verdict(name, whole - start_up, at_most=10)


if __name__ == "__main__":
    # The JVM goes on compiling for dozens of queries, so the order matters by a fifth or so.
    warm = {"languages": languages, "peers": beside_peers, "memory": memory}
    parts = sys.argv[1:] or ["command", *warm]
    if "command" in parts:
        command()
    if chosen := [warm[part] for part in parts if part != "command"]:
        # Planned as `lnre` plans corpora of this size, but with the JVM's full compiler.
        small = {
            k: v for k, v in embedded_settings(brief=True).items() if k.startswith("spark.sql")
        }
        with embedded_session(**small) as session:
            for part in chosen:
                part(session)
