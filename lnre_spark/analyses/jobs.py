"""The list of jobs. Each has a folder here, whose settings.py holds its `Settings`."""

import importlib

from lnre_spark.settings.declaration import JobSettings

JOBS: dict[str, type[JobSettings]] = {
    name: importlib.import_module(f"lnre_spark.analyses.{name}.settings").Settings
    for name in (
        "profile",
        "counts",
        "fit",
        "evaluate",
        "productivity",
        "vocab",
        "oov",
        "ngrams",
        "refresh",
    )
}
