"""The trigram spectrum, warm, in a user's default session, beside DuckDB and Spark SQL.

Raw text is split at white space, a line being a sentence, since all three can do that alike. The
peers group hashed words and give the token spectrum only; we compare words and give both spectra.
"""

import argparse
from functools import partial
from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from benchmarks import inputs, peers
from benchmarks.harness import default_session, peak_memory, timed, verdict
from lnre_spark import Corpus


def by_lnre(spark: SparkSession, path: Path) -> peers.Spectrum:
    return peers.as_dicts(Corpus.read(spark, path, tokenizer="whitespace").spectra(order=3))[0]


def by_duckdb(path: Path, ready: bool) -> peers.Spectrum:
    sentences = "text"
    if not ready:
        spaced = "text"
        for code in (9, 11, 12, 13):
            spaced = f"replace({spaced}, chr({code}), ' ')"
        lines = f"unnest(string_split({spaced}, chr(10)))"
        sentences = f"list_filter(string_split({lines}, ' '), lambda w: w != '')"
    query = f"""
        select tf, count(*) from (
            select count(*) tf from (
                select unnest(h[1:-3]) a, unnest(h[2:-2]) b, unnest(h[3:]) c from (
                    select list_transform(words, lambda w: hash(w)) h from (
                        select {sentences} words from '{peers.parquet_glob(path)}'
                    ) where len(words) > 2
                )
            ) group by a, b, c
        ) group by tf"""
    with peers.duckdb_connection() as connection:
        return dict(connection.sql(query).fetchall())


def by_spark_sql(spark: SparkSession, path: Path, ready: bool) -> peers.Spectrum:
    words = spark.read.parquet(str(path)).select(F.col("text").alias("words"))
    if not ready:
        lines = words.select(F.explode(F.split("words", "\n")).alias("line"))
        words = lines.select(F.regexp_extract_all("line", F.lit(r"\S+"), 0).alias("words"))
    parts = (F.slice("words", first, F.size("words") - 2).alias(f"w{first}") for first in (1, 2, 3))
    trigrams = words.where(F.size("words") > 2).select(F.inline(F.arrays_zip(*parts)))
    counts = trigrams.groupBy(F.xxhash64(*trigrams.columns)).agg(F.count("*").alias("tf"))
    return dict(counts.groupBy("tf").count().collect())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-spark-sql", action="store_true", help="leave out the slowest peer")
    with_sql = not parser.parse_args().no_spark_sql
    cases = {"raw text": inputs.eight_files(), "ready tokens": inputs.ready_tokens()}
    with default_session() as spark:
        for name, path in cases.items():
            ready = name == "ready tokens"
            with peak_memory() as peaks:
                by_lnre(spark, path)
            ours, spectrum = timed(partial(by_lnre, spark, path), 5, 2)
            tokens = sum(tf * types for tf, types in spectrum.items())
            print(f"{name}: {tokens:,} trigrams, {sum(spectrum.values()):,} types, {ours:.2f} s")
            rivals = [("DuckDB", partial(by_duckdb, path, ready), 3, 2)]
            if with_sql:
                rivals.append(("Spark SQL", partial(by_spark_sql, spark, path, ready), 1, 10))
            for peer, work, runs, target in rivals:
                seconds, theirs = timed(work, runs, warm_ups=0)
                if theirs != spectrum:
                    raise SystemExit(f"{peer} gives another spectrum")
                verdict(
                    f"  times faster than {peer} ({seconds:.2f} s)", seconds / ours, at_least=target
                )
            verdict("  largest worker, GB", peaks["worker"], at_most=1)


if __name__ == "__main__":
    main()
