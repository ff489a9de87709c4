"""Vocabulary statistics, growth forecasts and n-gram coverage for large corpora."""

import importlib
from typing import Any

import lnre_spark.analyses.jobs  # noqa: F401  (messages learn the keywords from the settings)

__version__ = "0.1.0"

# Loaded on first use: spectra and models need no pyspark, and `lnre --help` needs nothing.
_MODULES = {
    "errors": ["InputError"],
    "stats.frequency.spectrum": ["Spectrum"],
    "stats.frequency.spectra": ["Spectra"],
    "stats.frequency.frequency_list": ["FrequencyList"],
    "stats.frequency.growth_curve": ["GrowthCurve"],
    "stats.frequency.word_lists": ["read_vocabulary", "write_vocabulary"],
    "stats.models.zipf_mandelbrot": ["ZM", "FZM"],
    "stats.models.gigp": ["GIGP"],
    "stats.models.lognormal": ["Lognormal"],
    "stats.models.fitting": ["fit", "Fit", "NothingToFit"],
    "stats.models.goodness": ["goodness_of_fit"],
    "stats.models.partition": ["fit_partition", "PartitionAdjusted"],
    "stats.models.bootstrap": ["bootstrap"],
    "stats.models.population_size": ["population_size"],
    "stats.models.posterior": ["Posterior", "good_turing"],
    "stats.models.measures": ["productivity_measures"],
    "stats.models.saving": ["save_model", "load_model"],
    "stats.models.plotting": [
        "plot_spectra",
        "plot_growth_curves",
        "plot_rankings",
        "plot_densities",
    ],
    "stats.forecast": ["forecast", "text_needed"],
    "corpus.corpus": ["Corpus"],
    "corpus.growth": ["observed_growth"],
    "vocabulary.size": ["Slopes"],
    "analyses.fit.run": ["fit_file"],
    "store.stored": ["open_store"],
    "analyses.profile.run": ["profile"],
    "analyses.counts.run": ["counts"],
    "analyses.evaluate.run": ["evaluate"],
    "analyses.productivity.run": ["productivity"],
    "analyses.vocab.run": ["vocab"],
    "analyses.oov.run": ["oov"],
    "analyses.ngrams.run": ["ngrams"],
    "analyses.refresh.run": ["refresh"],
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
