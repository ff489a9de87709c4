"""Whole jobs, saved, warm, in a user's own default session, beside DuckDB.

DuckDB only counts tf and df and writes them; where we write the same counts, they must be equal.
Name the cases to run (default: all).
"""

import argparse
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from pyspark.sql import SparkSession

import lnre_spark as lnre
from benchmarks import inputs, peers
from benchmarks.harness import default_session, timed, verdict

_YEAR, _MONTH = "year(date) as year", "strftime(date, '%Y-%m') as month"


class Case(NamedTuple):
    run: Callable[[SparkSession, Path, Path], Any]  # given the corpus and an empty folder
    by: tuple[str, ...]  # DuckDB's slices
    at_least: float
    equal: tuple[str, ...] | None = ()  # the slices of our words.parquet, if there is one
    corpus: Callable[[], Path] = inputs.two_sources


def _on_files(job: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    return lambda spark, path, _: job(lnre.Corpus.read(spark, path), **options)


CASES = {
    "profile": Case(_on_files(lnre.profile), (), 2),
    "frame": Case(
        lambda spark, path, _: lnre.profile(lnre.Corpus(spark.read.parquet(str(path)))), (), 2
    ),
    "json": Case(_on_files(lnre.profile), (), 2, corpus=inputs.one_json_file),
    "counts": Case(
        _on_files(lnre.counts, by=["year", "source"]), (_YEAR, "source"), 2, ("year", "source")
    ),
    "refresh": Case(
        lambda spark, path, folder: lnre.refresh(path, spark=spark, store=folder / "store"),
        ("date", "source"),
        1.5,
    ),
    "vocab": Case(_on_files(lnre.vocab), (_MONTH, "source"), 1, None),
    "oov": Case(_on_files(lnre.oov), (_MONTH, "source"), 1, None),
}


def compare(
    spark: SparkSession, name: str, corpus: Path | None, folder: Path, runs: int, with_peer: bool
) -> None:
    case, ours, theirs = CASES[name], folder / "ours", folder / "theirs.parquet"
    path = case.corpus() if corpus is None else corpus

    def whole_job() -> None:
        shutil.rmtree(ours, ignore_errors=True)
        case.run(spark, path, ours).save(ours / "out")
        spark.catalog.clearCache()

    seconds, _ = timed(whole_job, runs, warm_ups=2)
    if not with_peer:
        print(f"{name}: {seconds:.2f} s", flush=True)
        return
    peer = min(timed(lambda: peers.duckdb_counts(path, case.by, theirs), 1, 0)[0] for _ in range(2))
    if case.equal is not None:
        assert peers.same_counts(ours / "out/words.parquet", theirs, case.equal), name
    label = f"{name}: {seconds:.2f} s, DuckDB {peer:.2f} s, times ours"
    verdict(label, peer / seconds, at_least=case.at_least)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--corpus", type=Path, help="a folder of Parquet files of your own")
    parser.add_argument("--runs", type=int, default=3, help="the median is of this many")
    parser.add_argument("--alone", action="store_true", help="without DuckDB")
    given = parser.parse_args()
    with default_session() as session, tempfile.TemporaryDirectory() as scratch:
        for each in given.cases:
            compare(session, each, given.corpus, Path(scratch), given.runs, not given.alone)
