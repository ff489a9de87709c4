"""Executors write to a path that they do not share without an error, and the rows are lost."""

from __future__ import annotations

import uuid
import weakref
from typing import TYPE_CHECKING

from lnre_spark.engine.failures import plain_errors
from lnre_spark.engine.session import runs_on_this_machine
from lnre_spark.errors import InputError
from lnre_spark.files.folder import Folder
from lnre_spark.files.paths import Location, for_spark, is_uri, join

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_FEWEST_TASKS, _MOST_TASKS = 8, 256
_PROVED: weakref.WeakKeyDictionary[SparkSession, set[str]] = weakref.WeakKeyDictionary()


def check_shared(spark: SparkSession, location: Location, option: str) -> None:
    """Refuse a folder in which the driver does not find all that the executors write.

    `option` is the flag that named it. This costs one small job per folder and session, and
    nothing on a local master.
    """
    if runs_on_this_machine(spark):
        return
    folder = Folder(location, option)
    named = folder.location.partition("/.lnre-")[0]  # a folder of ours stands for its parent
    if named in _PROVED.setdefault(spark, set()):
        return
    try:
        fault = None if _all_rows_arrive(spark, folder) else "what they write there is lost"
    except InputError as error:
        fault = str(error).rpartition("; ")[0] or str(error)
    if fault:
        raise InputError(
            f"the executors do not share {named} with the driver ({fault}); give {option} "
            "a folder that every node can write as this user, or one in an object store"
        )
    _PROVED[spark].add(named)


def _all_rows_arrive(spark: SparkSession, folder: Folder) -> bool:
    from lnre_spark.engine.frames import cores  # it needs pyspark

    probe = f".lnre-probe-{uuid.uuid4().hex}"
    try:
        with folder.plain_errors(), plain_errors():
            # Spark deals tasks out to all executors in turn. A URI is the same place for each.
            tasks = min(max(cores(spark), _FEWEST_TASKS), _MOST_TASKS)
            if is_uri(folder.location):
                tasks = 1
            rows = spark.range(tasks, numPartitions=tasks)
            rows.write.parquet(for_spark(join(folder.location, probe)))
            return folder.parquet_rows(probe) == tasks
    finally:
        folder.remove(probe)
