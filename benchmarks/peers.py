"""The token and document spectra by DuckDB, Polars and Spark SQL.

Each gets the cheapest form of the `words` tokenizer that still gives our spectra on the input at
hand: none normalises to NFC, and numbers are dropped once per type (`df > tf` is never true, but
keeps that filter from being pushed down to the tokens).
"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import duckdb
import polars as pl
from pyspark.sql import SparkSession

from lnre_spark import Spectra
from lnre_spark.engine.machine import cores

Spectrum = dict[int, int]

_INNER = r"[\p{L}\p{N}\p{M}]"
_JOINED = f"['\u200c\u200d-]{_INNER}+|\u00b7\\p{{L}}{_INNER}*"
WORD = f"[\u4e00-\u9fff]|[\\p{{L}}\\p{{N}}]{_INNER}*(?:{_JOINED})*"
# Possessive, and ASCII first.
_JAVA_WORD = WORD.replace("[\\p{L}", "[a-z\\p{L}").replace("]*", "]*+").replace("]+", "]++")
_FOLDS = {"\u2018": "'", "\u2019": "'", "\u2010": "-", "\u2011": "-", "\u017f": "s"}


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _folded(text: str) -> str:
    for old, new in _FOLDS.items():
        text = f"replace({text}, {_literal(old)}, {_literal(new)})"
    return f"lower({text})"


def duckdb_words(text: str = "text", pattern: str = WORD) -> str:
    """DuckDB's expression for a text's tokens, those without a letter included."""
    return f"regexp_extract_all({_folded(text)}, {_literal(pattern)})"


def duckdb_connection() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"threads": cores(), "preserve_insertion_order": False}).execute(
        "set enable_progress_bar = false"
    )


def parquet_glob(path: Path) -> str:
    return str(path / "*.parquet" if path.is_dir() else path)


def both_spectra(classes: list) -> tuple[Spectrum, Spectrum]:
    """From rows of tf, df and the number of such words."""
    token, document = Counter(), Counter()
    for tf, df, types in classes:
        token[tf] += types
        document[df] += types
    return dict(token), dict(document)


def as_dicts(spectra: Spectra) -> tuple[Spectrum, ...]:
    return tuple(
        dict(zip(each.m.tolist(), each.counts.tolist(), strict=True))
        for each in (spectra.token, spectra.document)
    )


def by_duckdb(path: Path, tokens: str = duckdb_words()) -> tuple[Spectrum, Spectrum]:
    query = f"""
        select tf, df, count(*) from (
            select word, count(*) tf, count(distinct document) df from (
                select unnest({tokens}) word, file_index::bigint << 32 | file_row_number document
                from read_parquet({_literal(parquet_glob(path))})
            ) group by word
        ) where regexp_matches(word, '\\p{{L}}') or df > tf group by all"""
    with duckdb_connection() as connection:
        return both_spectra(connection.sql(query).fetchall())


def duckdb_counts(path: Path, by: Sequence[str], out: Path) -> None:
    """Write `word`, `tf`, `df` and the slices `by`, which are SQL, to a Parquet file."""
    document, files = "file_index::bigint << 32 | file_row_number", parquet_glob(path)
    if path.suffix == ".jsonl":
        document = "hash(doc_id, source)"
    tokens = duckdb_words(pattern=rf"[א-ת][א-ת\p{{M}}]*'?|{WORD}")
    columns = ", ".join([f"unnest({tokens}) word", f"{document} document", *by])
    with_geresh = r"regexp_replace(word, '(\p{Hebrew})' || chr(39), '\1׳')"
    query = f"""
        select * replace (if(unicode(word) < 128, word, {with_geresh}) as word) from (
            select * exclude (document), count(*) tf, count(distinct document) df from (
                select {columns} from {_literal(files)}
            ) group by all
        ) where regexp_matches(word, '\\p{{L}}') or df > tf"""
    with duckdb_connection() as connection:
        connection.sql(f"copy ({query}) to {_literal(str(out))}")


def same_counts(ours: Path, theirs: Path, by: Sequence[str]) -> bool:
    """Whether our folder of counts equals DuckDB's file, once that is added up by these slices."""
    keys = ", ".join(["word", *(f"{name}::varchar" for name in by)])
    one, other = (
        f"select {keys}, sum(tf), sum(df) from {_literal(str(path))} group by all"
        for path in (ours / "**/*.parquet", theirs)
    )
    with duckdb_connection() as connection:
        differences = f"(({one}) except ({other})) union all (({other}) except ({one}))"
        return not connection.sql(f"{differences} limit 1").fetchall()


def by_polars(path: Path) -> tuple[Spectrum, Spectrum]:
    text = pl.col("text").str.replace_many(_FOLDS).str.to_lowercase()
    classes = (
        pl.scan_parquet(parquet_glob(path))
        .select(word=text.str.extract_all(WORD))
        .with_row_index("document")
        .explode("word")
        .group_by("word")
        .agg(tf=pl.len(), df=pl.col("document").n_unique())
        .filter(pl.col("word").str.contains(r"\p{L}") | (pl.col("df") > pl.col("tf")))
        .group_by("tf", "df")
        .len()
    )
    return both_spectra(classes.collect(engine="streaming").rows())


def by_spark_sql(spark: SparkSession, path: Path) -> tuple[Spectrum, Spectrum]:
    """One shuffle of partial sums: a document's tokens count for tf, its distinct ones for df."""
    from pyspark.sql import functions as F

    text = F.col("text")
    for old, new in _FOLDS.items():
        text = F.replace(text, F.lit(old), F.lit(new))
    words = F.regexp_extract_all(F.lower(text), F.lit(_JAVA_WORD), 0)
    classes = (
        spark.read.parquet(str(path))
        .select(words.alias("words"))
        .select(F.posexplode(F.array("words", F.array_distinct("words"))))
        .select("pos", F.explode("col").alias("word"))
        .groupBy("word")
        .agg(F.sum(1 - F.col("pos")).alias("tf"), F.sum("pos").alias("df"))
        .where(F.col("word").rlike(r"\p{L}") | (F.col("df") > F.col("tf")))
        .groupBy("tf", "df")
        .count()
    )
    return both_spectra(classes.collect())
