"""zipfR as an independent truth: its saved results, and the package itself where R has it."""

import json
import os
import shutil
import subprocess

import pytest

from lnre_spark.stats.frequency.spectrum import Spectrum


def reference(shared):
    """For each of zipfR's 46 spectra: its name, the spectrum and what zipfR computes for it."""
    results = json.loads((shared / "zipfr/reference.json").read_text())
    assert len(results) == 46
    return [(name, shipped(shared, name), result) for name, result in results.items()]


def shipped(shared, name):
    return Spectrum.read(shared / f"zipfr/spectra/{name}.spc")


def run_r(program, *arguments):
    """The words that an R program prints, with zipfR loaded and `files` set to the arguments."""
    rscript = os.environ.get("RSCRIPT") or shutil.which("Rscript")
    prelude = "if (!require(zipfR)) quit(status=77); options(digits=15); files <- commandArgs(TRUE)"
    command = [rscript, "-e", prelude, "-e", " ".join(program.split()), *map(str, arguments)]
    done = rscript and subprocess.run(command, capture_output=True, text=True, check=False)
    if not done or done.returncode == 77:
        pytest.skip("needs R with zipfR: put Rscript on the PATH, or set RSCRIPT")
    assert done.returncode == 0, done.stderr
    return done.stdout.split()
