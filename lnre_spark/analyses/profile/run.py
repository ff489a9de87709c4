"""The main job: what is in a corpus, and what more text would bring."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from lnre_spark.analyses.profile import report
from lnre_spark.analyses.result import JobResult, progress, settings_of, short_name
from lnre_spark.analyses.sizes import Size, parse_size
from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.counting import add_up, partial_counts, words_only
from lnre_spark.corpus.documents import repeated_texts, surplus_copies
from lnre_spark.corpus.samples import SAMPLES
from lnre_spark.corpus.spectra import spectra_by, spectra_of
from lnre_spark.engine.failures import plain_errors
from lnre_spark.engine.frames import to_driver
from lnre_spark.errors import InputError
from lnre_spark.files.paths import for_spark, join
from lnre_spark.report import page
from lnre_spark.stats.forecast import forecast
from lnre_spark.stats.frequency.spectra import Spectra
from lnre_spark.stats.models.fitting import Fit, NothingToFit, fit

MODELS = ("zm", "fzm", "gigp")
TOP_WORDS = 20


@dataclass(frozen=True, eq=False, repr=False)
class Profile(JobResult):
    """
    Attributes
    ----------
    words
        A Spark DataFrame: `word`, `tf`, `df`.
    fits
        By spectrum (`token` or `document`) and model.
    forecast
        A row per size, the corpus's own first; None where there is none.
    self_check
        The forecast for the whole corpus from a tenth and a hundredth of its documents.
    duplicates
        Documents that repeat another exactly; None where the text is not at hand.
    deduplicated
        The spectra without those documents, if there are any.
    left_out
        Why a part of the profile is missing, by its name.
    """

    job = "profile"

    spectra: Spectra
    words: DataFrame
    top_words: pd.DataFrame
    fits: dict[tuple[str, str], Fit]
    forecast: pd.DataFrame | None
    self_check: pd.DataFrame
    duplicates: int | None
    deduplicated: Spectra | None
    left_out: dict[str, str]
    settings: dict[str, Any]

    def title(self) -> str:
        return f"The vocabulary of {short_name(self.settings)}"

    def lines(self) -> list[str]:
        return report.lines(self)

    def blocks(self) -> list[page.Html]:
        return report.blocks(self)

    def summary(self) -> dict[str, Any]:
        token, ahead = self.spectra.token, self.forecast
        return {
            "documents": self.spectra.documents,
            "tokens": token.N,
            "types": token.V,
            "hapaxes": token.Vm(1),
            "document_hapaxes": self.spectra.document.Vm(1),
            "empty_documents": self.spectra.empty_documents,
            "duplicate_documents": self.duplicates,
            "dropped_tokens": self.spectra.dropped_tokens,
            "oov_rate": None if ahead is None else ahead["oov_rate"].iloc[0],
            "forecast": [] if ahead is None else ahead.iloc[1:].to_dict("records"),
            "self_check": self.self_check.to_dict("records"),
            "models": [
                {
                    "spectrum": spectrum,
                    "model": model,
                    "params": each.params,
                    "X2": each.goodness_of_fit.X2,
                    "df": each.goodness_of_fit.df,
                    "status": each.status,
                }
                for (spectrum, model), each in self.fits.items()
            ],
            "left_out": self.left_out,
            "settings": self.settings,
        }

    def write_files(self, folder: str) -> None:
        self.words.write.parquet(for_spark(join(folder, "words.parquet")))
        self.spectra.token.write(join(folder, "token.spc"))
        self.spectra.document.write(join(folder, "document.spc"))


@plain_errors()
def profile(corpus: Corpus, *, at: Size | Sequence[Size] = ("2x", "10x", "100x")) -> Profile:
    """Count the words, fit models to both spectra, and forecast the vocabulary.

    Parameters
    ----------
    at
        The sizes to forecast: numbers of tokens, or text such as "10x" or "500M".
    """
    at = [at] if isinstance(at, str | int | float) else list(at)
    sizes = [parse_size(size) for size in at]

    progress.info("Counting words")
    counts = corpus.sample_counts()
    samples = {size: each for (size,), each in spectra_by(counts, ["sample"]).items()}
    spectra = samples.pop(SAMPLES[-1], None)
    if spectra is None:
        step = "loosen --where" if corpus.options.where else "check the path"
        raise InputError(f"{corpus.name} has no rows to count; {step}")
    whole = counts.where(F.col("sample") == SAMPLES[-1]).drop("sample")
    words = words_only(whole)
    top_words = to_driver(words.orderBy(F.desc("tf"), "word").limit(TOP_WORDS)).to_pandas()

    duplicates, deduplicated = None, None
    if corpus.has_text:
        progress.info("Looking for duplicates")
        duplicates, deduplicated = (0, None) if corpus.options.dedup else _duplicates(corpus, whole)
        spectra = corpus.with_passages(spectra)

    progress.info("Fitting and forecasting")
    left_out: dict[str, str] = {}
    fits = _fits(spectra, left_out)
    try:
        tokens = spectra.token.N
        ahead = forecast(spectra, [tokens, *(size.tokens(tokens) for size in sizes)])
    except InputError as reason:
        ahead, left_out["forecast"] = None, str(reason)
    return Profile(
        spectra=spectra,
        words=words,
        top_words=top_words,
        fits=fits,
        forecast=ahead,
        self_check=_self_check(samples, spectra),
        duplicates=duplicates,
        deduplicated=deduplicated,
        left_out=left_out,
        settings=settings_of(corpus, at=at),
    )


def _duplicates(corpus: Corpus, counts: DataFrame) -> tuple[int, Spectra | None]:
    """How many documents repeat another, and the spectra of `counts` less theirs."""
    documents = corpus.documents()
    repeated = corpus.scratch.park(repeated_texts(documents))
    surplus = repeated.agg(F.sum("surplus")).collect()[0][0]
    if not surplus:
        return 0, None
    copies = partial_counts(surplus_copies(documents, repeated, surplus), corpus.tokenizer)
    taken = copies.withColumns({"tf": -F.col("tf"), "df": -F.col("df")})
    return surplus, spectra_of(add_up(counts.unionByName(taken)))


def _fits(spectra: Spectra, left_out: dict[str, str]) -> dict[tuple[str, str], Fit]:
    fits: dict[tuple[str, str], Fit] = {}
    for name, spectrum in (("token", spectra.token), ("document", spectra.document)):
        try:
            fits |= {(name, model): fit(spectrum, model) for model in MODELS}
        except NothingToFit as reason:
            left_out[f"models of the {name} spectrum"] = str(reason)
    return fits


def _self_check(samples: dict[int, Spectra], whole: Spectra) -> pd.DataFrame:
    rows = []
    for percent, sample in sorted(samples.items(), reverse=True):
        try:
            ahead = forecast(sample, [whole.token.N]).iloc[0]
        except InputError:  # too few documents fell into this sample
            continue
        interval = ahead["types"], ahead["types_low"], ahead["types_high"]
        error = ahead["types"] / whole.token.V - 1
        rows.append((percent, sample.documents, sample.token.N, *interval, error))
    names = ["percent", "documents", "tokens", "types", "types_low", "types_high", "error"]
    return pd.DataFrame(rows, columns=names)
