"""Vocabulary statistics, growth forecasts and n-gram coverage for large corpora."""

import importlib
from typing import Any

__version__ = "0.1.0"

# Loaded on first use: spectra and models need no pyspark, and `lnre --help` needs nothing.
_MODULES = {
    "errors": ["InputError"],
    "frequency.spectrum": ["Spectrum"],
    "frequency.spectra": ["Spectra"],
    "frequency.frequency_list": ["FrequencyList"],
    "frequency.growth_curve": ["GrowthCurve"],
    "frequency.word_lists": ["read_vocabulary", "write_vocabulary"],
    "models.zipf_mandelbrot": ["ZM", "FZM"],
    "models.gigp": ["GIGP"],
    "models.lognormal": ["Lognormal"],
    "models.fitting": ["fit", "Fit", "NothingToFit"],
    "models.goodness": ["goodness_of_fit"],
    "models.partition": ["fit_partition", "PartitionAdjusted"],
    "models.bootstrap": ["bootstrap"],
    "models.population_size": ["population_size"],
    "models.posterior": ["Posterior", "good_turing"],
    "models.measures": ["productivity_measures"],
    "models.saving": ["save_model", "load_model"],
    "models.plotting": ["plot_spectra", "plot_growth_curves", "plot_rankings", "plot_densities"],
    "models.forecast": ["forecast", "text_needed"],
    "corpus.corpus": ["Corpus"],
    "corpus.growth": ["observed_growth"],
    "vocabulary.size": ["Slopes"],
    "workflows.fit": ["fit_file"],
    "store.stored": ["open_store"],
    "workflows.profile": ["profile"],
    "workflows.counts": ["counts"],
    "workflows.evaluate": ["evaluate"],
    "workflows.productivity": ["productivity"],
    "workflows.vocab": ["vocab"],
    "workflows.oov": ["oov"],
    "workflows.ngrams": ["ngrams"],
    "workflows.refresh": ["refresh"],
}
_EXPORTS = {name: module for module, names in _MODULES.items() for name in names}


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
