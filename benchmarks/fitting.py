"""Fitting beside zipfR, and how often the intervals hold the truth.

python -m benchmarks.fitting [speed] [coverage] [classes]
"""

import os
import re
import shutil
import subprocess
import sys
import time
from collections import Counter, defaultdict

import numpy as np
import pyarrow.parquet as pq

from benchmarks.harness import LNRE, command_seconds, verdict
from benchmarks.inputs import SHARED, shared
from lnre_spark.analyses.productivity.classes import Sample
from lnre_spark.analyses.productivity.comparison import Comparison
from lnre_spark.stats.frequency.spectra import Spectra
from lnre_spark.stats.frequency.spectrum import Spectrum
from lnre_spark.stats.models.bootstrap import bootstrap
from lnre_spark.stats.models.families import FAMILIES
from lnre_spark.stats.models.fitting import fit
from lnre_spark.stats.models.gigp import GIGP
from lnre_spark.stats.models.goodness import goodness_of_fit
from lnre_spark.stats.models.lognormal import Lognormal
from lnre_spark.stats.models.population_size import population_size
from lnre_spark.stats.models.zipf_mandelbrot import FZM, ZM

POPULATIONS = (ZM(0.5, 0.01), FZM(0.6, 2e-6, 0.01), GIGP(-0.6, 0.03, 0.01), Lognormal(-7, 2.5))
TRIALS, TOKENS = 100, 50_000
REPLICATES = 39  # the fewest whose range is a 95% interval
CLASSES = ("^re", "^un", "^over", "ness$", "ity$", "ly$", "ing$", "tion$", "able$", "^.{12}")
ZIPFR = """
suppressMessages(library(zipfR))
for (path in commandArgs(TRUE)) for (kind in c("zm", "fzm", "gigp")) {
  spc <- read.spc(path); set.seed(1); start <- Sys.time()
  model <- tryCatch(suppressWarnings(lnre(kind, spc)), error = function(e) NULL)
  params <- sprintf("%s=%.17g", names(model$param), unlist(model$param))
  cat(basename(path), kind, as.numeric(Sys.time() - start, units = "secs"), params, fill = 999)
}
"""


def speed() -> None:
    """Each model on each of zipfR's spectra, with the defaults of both programs."""
    rscript = os.environ.get("RSCRIPT") or shutil.which("Rscript")
    folder = SHARED / "zipfr/spectra"
    if not rscript or not folder.is_dir():
        print("speed: skipped; needs ../shared, and Rscript with zipfR on the PATH or in RSCRIPT")
        return
    command = [rscript, "-", *sorted(map(str, folder.glob("*.spc")))]
    printed = subprocess.check_output(command, input=ZIPFR, text=True)
    seconds, outcomes = defaultdict(list), Counter[str]()
    for line in printed.splitlines():
        file, name, their_seconds, *params = line.split()
        spectrum, start = Spectrum.read(folder / file), time.perf_counter()
        ours = fit(spectrum, name)
        times = time.perf_counter() - start, float(their_seconds)
        seconds[name].append(times)
        seconds["all"].append(times)
        outcomes[ours.status] += 1
        outcomes["zipfR failed"] += not params
        if params:
            pairs = (param.split("=") for param in params)
            theirs = FAMILIES[name](**{key: float(value) for key, value in pairs})
            X2 = [goodness_of_fit(m, spectrum, m_max=ours.m_max).X2 for m in (ours.model, theirs)]
            outcomes["X2 worse than zipfR's"] += X2[0] > X2[1] * (1 + 1e-8)
    print(dict(outcomes))
    for name, pairs_of_seconds in seconds.items():
        we, they = np.median(pairs_of_seconds, axis=0)
        label = f"{name}, median {1e3 * we:.1f} ms against {1e3 * they:.0f} ms; times faster"
        verdict(label, they / we, at_least=10)
    verdict("lnre fit, seconds", command_seconds(LNRE, "fit", folder / "Brown.spc"), at_most=1.5)


def coverage(names: tuple[str, ...] = ()) -> None:
    """The share of fresh synthetic samples whose 95% intervals hold the true value."""
    for truth in (each for each in POPULATIONS if not names or each.name in names):
        rng, hits = np.random.default_rng(0), Counter[str]()
        for _ in range(TRIALS):
            result = fit(truth.sample(TOKENS, seed=rng), truth.name)
            intervals = bootstrap(result, REPLICATES, seed=rng).confint()
            for name, value in truth.params.items():
                hits[name] += int(
                    intervals.loc[name, "low"] <= value <= intervals.loc[name, "high"]
                )
            if np.isfinite(truth.S):
                size = population_size(result)
                hits["S by population_size"] += size.low <= truth.S <= size.high
        print(f"{truth}, of {TRIALS}: {dict(hits)}", flush=True)


def classes() -> None:
    """Whether productivity's intervals, from 500 real documents, hold the counts in others."""
    rng, hits = np.random.default_rng(1), defaultdict(list)
    for corpus in "beige_book", "un_debates", "au_pm_transcripts":
        texts = pq.read_table(shared(corpus), columns=["text"])["text"]
        for order in rng.permutation(len(texts))[:5600].reshape(2, -1):
            drawn = texts.take(order).to_pylist()
            documents = [Counter(re.findall("[a-z]+", text.lower())) for text in drawn]
            words = set().union(*documents)
            for pattern in CLASSES:
                members = set(filter(re.compile(pattern).search, words))
                parts = [{w: d[w] for w in d.keys() & members} for d in documents]
                name = Sample(pattern, "")
                comparison = Comparison.of({name: _spectra(parts[:500])})
                for count in 100, 500, 1000, 2300:
                    fresh = _spectra(parts[500 : 500 + count]).document
                    row = comparison.curve(name, [fresh.N]).iloc[0]
                    for key, value in ("types", fresh.V), ("hapax_rate", fresh.Vm(1) / fresh.N):
                        hits[key, count].append(row[f"{key}_low"] <= value <= row[f"{key}_high"])
    for (key, count), held in sorted(hits.items()):
        print(f"{key} in {count} other documents: held in {sum(held)} of {len(held)}")


def _spectra(documents: list[dict[str, int]]) -> Spectra:
    counts: dict[str, list[int]] = {}
    for number, document in enumerate(documents):
        for word, tf in document.items():
            entry = counts.setdefault(word, [0, 0, number])
            entry[:2] = entry[0] + tf, entry[1] + 1
    return Spectra.from_counts(*np.array(list(counts.values())).T, documents=len(documents))


if __name__ == "__main__":
    for part in speed, coverage, classes:
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
