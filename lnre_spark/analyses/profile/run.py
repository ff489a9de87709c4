"""The main job: what is in a corpus, and what more text would bring."""

from __future__ import annotations

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from lnre_spark.analyses.entry import job
from lnre_spark.analyses.profile import report
from lnre_spark.analyses.profile.result import ProfileData
from lnre_spark.analyses.profile.settings import Settings
from lnre_spark.analyses.result import progress, settings_of
from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.counting import add_up, partial_counts, words_only
from lnre_spark.corpus.documents import repeated_texts, surplus_copies
from lnre_spark.corpus.samples import SAMPLES
from lnre_spark.corpus.spectra import spectra_by, spectra_of
from lnre_spark.engine.frames import to_driver
from lnre_spark.errors import InputError
from lnre_spark.report import page
from lnre_spark.stats.forecast import forecast
from lnre_spark.stats.frequency.spectra import Spectra
from lnre_spark.stats.models.fitting import Fit, NothingToFit, fit

MODELS = ("zm", "fzm", "gigp")
TOP_WORDS = 20


class Profile(ProfileData):
    def lines(self) -> list[str]:
        return report.lines(self)

    def blocks(self) -> list[page.Html]:
        return report.blocks(self)


@job(Settings)
def profile(corpus: Corpus, settings: Settings) -> Profile:
    """Count the words, fit models to both spectra, and forecast the vocabulary."""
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
        ahead = forecast(spectra, [tokens, *(size.tokens(tokens) for size in settings.sizes)])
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
        settings=settings_of(corpus, settings),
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
