"""Vocabulary statistics, growth forecasts and n-gram coverage for large corpora.

The public names are listed in __init__.pyi, and each is loaded on first use: spectra and models
need no pyspark, and `lnre --help` needs nothing.
"""

import ast
import functools
import importlib
import pkgutil
from typing import Any

import lnre_spark.analyses.jobs  # noqa: F401  (messages learn the keywords from the jobs' settings)


@functools.cache
def _modules() -> dict[str, str]:
    """The module of each public name."""
    imports = ast.parse(pkgutil.get_data(__name__, "__init__.pyi")).body
    return {alias.name: each.module for each in imports for alias in each.names}


def __getattr__(name: str) -> Any:
    if name not in _modules():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        module = importlib.import_module(_modules()[name])
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != "pyspark":
            raise
        from lnre_spark.engine.installed import no_pyspark

        raise ModuleNotFoundError(no_pyspark(name), name="pyspark") from None
    return getattr(module, name)


def __dir__() -> list[str]:
    return sorted(_modules())
