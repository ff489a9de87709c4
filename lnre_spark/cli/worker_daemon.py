"""The parent of Spark's Python workers on a single machine. It does once what each would do."""

import gc
import importlib

from lnre_spark.engine.archives import use_installed_pyspark


def load_libraries() -> None:
    import numpy as np

    from lnre_spark.text.tables.grams import sum_by

    for name in ("pyspark.worker", "pandas", "pyarrow.parquet", "lnre_spark.text.counting.encoded"):
        importlib.import_module(name)
    sum_by(np.zeros(1, np.int32), np.zeros(1, np.int64), 1)  # numba starts with its first kernel
    gc.freeze()  # Spark collects garbage after each task, and would look through all of this


if __name__ == "__main__":
    use_installed_pyspark()
    from pyspark.daemon import manager

    load_libraries()
    manager()
