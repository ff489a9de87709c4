"""The word counts as a catalog table."""

import contextlib

from pyspark.errors import AnalysisException, ParseException
from pyspark.sql import DataFrame, SparkSession

from lnre_spark.engine.failures import first_line
from lnre_spark.engine.locations import path_to_write
from lnre_spark.errors import InputError
from lnre_spark.store.folder import StoreFolder
from lnre_spark.store.history import read_history

_COLUMNS = ["word", "tf", "df"]
_SESSIONS_OWN = ("spark_catalog", "sail")  # catalogs
_SIGNATURE = "Written by lnre refresh, which replaces this table"


def check_table(spark: SparkSession, name: str) -> None:
    """Refuse a name that cannot be used, or whose table holds something else."""
    schema = name.rpartition(".")[0]
    try:
        exists = spark.catalog.tableExists(name)
        if not exists and schema and "`" not in name and not spark.catalog.databaseExists(schema):
            raise InputError(f"--out-table {name}: there is no schema {schema}; create it first")
    except (AnalysisException, ParseException) as error:
        raise InputError(f"--out-table {name}: {first_line(error)}; correct the name") from None
    if exists and spark.table(name).columns != _COLUMNS:
        raise InputError(
            f"the table {name} has other columns than {', '.join(_COLUMNS)}, and would be "
            "replaced; give --out-table a new name"
        )


def check_replaceable(spark: SparkSession, name: str, folder: StoreFolder) -> None:
    """Refuse to replace rows that this program did not write."""
    if spark.catalog.tableExists(name) and not _is_ours(spark.table(name), folder):
        raise InputError(
            f"the table {name} was not written by lnre, and would be replaced; "
            "drop it, or give --out-table a new name"
        )


def publish(words: DataFrame, name: str, folder: StoreFolder) -> list[str]:
    """Replace the table. Returns notes for the user."""
    spark = words.sparkSession
    check_replaceable(spark, name, folder)
    signed = words.withMetadata("word", {"comment": _SIGNATURE})
    writer, notes = signed.write.mode("overwrite"), []
    if name.removeprefix("spark_catalog.").count(".") < 2 and _forgets_tables(spark):
        # The next session would find a managed table's folder in its way.
        path = folder.claim_table(_COLUMNS)
        writer = writer.option("path", path_to_write(spark, path))
        notes.append(f"This session's catalog ends with it; the files of {name} stay in {path}.")
    writer.saveAsTable(name)
    return notes


def _is_ours(table: DataFrame, folder: StoreFolder) -> bool:
    if table.schema["word"].metadata.get("comment") == _SIGNATURE:
        return True
    # Sail keeps no comment, and the first release wrote none, but the history knows their sizes.
    types, tokens = table.selectExpr("count(*)", "try_sum(tf)").collect()[0]
    if not types:
        return True
    manifest = folder.latest()
    runs = read_history(folder, manifest).to_pylist() if manifest else []
    return any((run["types"], run["tokens"]) == (types, tokens) for run in runs)


def _forgets_tables(spark: SparkSession) -> bool:
    with contextlib.suppress(Exception):  # serverless refuses to show its settings
        return (
            spark.conf.get("spark.sql.catalogImplementation") == "in-memory"
            and spark.catalog.currentCatalog() in _SESSIONS_OWN
        )
    return False
