"""The jobs: each folder here is one, and its settings.py holds its `Settings`."""

import importlib
import pkgutil

from lnre_spark import analyses
from lnre_spark.settings.declaration import JobSettings

_MAIN_JOB = "profile"  # is listed first
_FOLDERS = sorted(each.name for each in pkgutil.iter_modules(analyses.__path__) if each.ispkg)

JOBS: dict[str, type[JobSettings]] = {
    name: importlib.import_module(f"lnre_spark.analyses.{name}.settings").Settings
    for name in (_MAIN_JOB, *_FOLDERS)
}
