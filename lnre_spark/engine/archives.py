"""Spark puts its own archives first on Python's path. They hold no compiled code, and are slow."""

import sys
from pathlib import Path


def use_installed_pyspark() -> None:
    """Pass over the archives that came with pip's pyspark, which has the same code unpacked."""
    folders = [Path(each, "pyspark").resolve() for each in sys.path if Path(each, "py4j").is_dir()]

    def is_theirs(path: str) -> bool:
        inside = Path(path).resolve().is_relative_to
        return path.endswith((".zip", ".jar")) and any(map(inside, folders))

    if "pyspark" not in sys.modules:
        sys.path[:] = [path for path in sys.path if not is_theirs(path)]
        sys.path_importer_cache.clear()
