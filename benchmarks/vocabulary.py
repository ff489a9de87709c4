"""The time of `vocab` and `oov` on 33M tokens, beside DuckDB's word counts per month and source.

Run `python -m benchmarks.vocabulary [CORPUS...] [--runs N]`.
"""

import argparse
import tempfile
from pathlib import Path

import lnre_spark as lnre
from benchmarks import harness, inputs, peers
from lnre_spark.engine.session import embedded_session

SIZES = {"au_pm_transcripts": 20_000, "un_debates": 10_000}


def by_duckdb(path: Path) -> tuple[int, int]:
    """Count words per month and source; return the numbers of tokens and of types."""
    query = f"""
        select sum(tf), count(*) from (
            select word, sum(tf) tf from (
                select word, month, source, count(*) tf from (
                    select unnest({peers.duckdb_words()}) word, source,
                        date_trunc('month', date) as month
                    from read_parquet(?)
                ) group by all
            ) group by word
        ) where regexp_matches(word, '\\p{{L}}') or tf < 0  -- so that it runs once per type"""
    with peers.duckdb_connection() as connection:
        return connection.execute(query, [str(path)]).fetchone()


def compare(spark, name: str, runs: int) -> None:
    path = inputs.shared(name)
    peer, counted = harness.timed(lambda: by_duckdb(path), runs, warm_ups=0)
    print(f"{name}: DuckDB {peer:.1f} s")
    for job, target in ((lnre.vocab, 3), (lnre.oov, 5)):

        def run(job=job) -> dict[str, int]:
            with tempfile.TemporaryDirectory() as scratch:
                corpus = lnre.Corpus.read(spark, path, scratch=scratch)
                return job(corpus, size=SIZES[name]).totals

        seconds, totals = harness.timed(run, runs)
        assert (totals["tokens"], totals["types"]) == counted
        harness.verdict(f"{job.__name__}, {seconds:.1f} s; ratio", seconds / peer, at_most=target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=list(SIZES))
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with embedded_session() as spark:
        for name in options.corpora:
            compare(spark, name, options.runs)


if __name__ == "__main__":
    main()
