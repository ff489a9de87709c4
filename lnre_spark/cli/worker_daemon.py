"""The parent of embedded Spark's Python workers, which use the installed pyspark.

Spark puts its own archives first on their path. Those hold no compiled code, and their tables of
contents are read again for every task.
"""

import sys

if __name__ == "__main__":
    archives = ("pyspark.zip", "-src.zip", ".jar")
    sys.path = [path for path in sys.path if not path.endswith(archives)]
    sys.path_importer_cache.clear()

    from pyspark.daemon import manager

    manager()
