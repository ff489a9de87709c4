"""Vocabulary statistics, growth forecasts and n-gram coverage for large corpora."""

import importlib
from typing import Any

__version__ = "0.1.0"

# Loaded on first use: spectra and models need no pyspark, and `lnre --help` needs nothing.
_EXPORTS = {
    "InputError": "errors",
    "Spectrum": "frequency.spectrum",
    "Spectra": "frequency.spectra",
    "ZM": "models.zipf_mandelbrot",
    "FZM": "models.zipf_mandelbrot",
    "GIGP": "models.gigp",
    "fit": "models.fitting",
    "forecast": "models.forecast",
    "Corpus": "corpus.corpus",
    "profile": "workflows.profile",
    "counts": "workflows.counts",
    "evaluate": "workflows.evaluate",
    "productivity": "workflows.productivity",
    "vocab": "workflows.vocab",
    "oov": "workflows.oov",
    "ngrams": "workflows.ngrams",
    "refresh": "workflows.refresh",
}


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        module = importlib.import_module(f"{__name__}.{_EXPORTS[name]}")
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != "pyspark":
            raise
        step = "install it with: pip install pyspark (on Databricks it is already there)"
        raise ModuleNotFoundError(f"{name} needs pyspark; {step}", name="pyspark") from None
    return getattr(module, name)


def __dir__() -> list[str]:
    return sorted([*_EXPORTS, "__version__"])
