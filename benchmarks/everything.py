"""Every job, through every interface, on inputs of many shapes and sizes.

Name the parts to run (default: all), and limit the jobs with --jobs profile,vocab.

shapes      warm `spectra()` on each shape, beside DuckDB and per byte
widths      each job, warm, on each shape, per byte
interfaces  each job on 1,000 and 1M tokens through Python, `lnre` and `spark-submit`
scale       each job on 65M and 650M tokens, with its peak memory
billions    `lnre profile` on three billion tokens, and `lnre ngrams` on one
"""

import argparse
import contextlib
import io
import json
import os
import shutil
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks import inputs, peers
from benchmarks.harness import (
    LNRE,
    command_seconds,
    peak_memory,
    spark_start_up_seconds,
    timed,
    verdict,
)
from lnre_spark import Corpus, InputError
from lnre_spark.cli.main import task
from lnre_spark.engine.session import embedded_session

ROOT = Path(__file__).resolve().parents[1]
JOBS = {
    "profile": [],
    "counts": ["--by", "year"],
    "evaluate": [],
    "productivity": ["--class", "re=^re", "--class", "ing=ing$"],
    "vocab": [],
    "oov": [],
    "ngrams": [],
    "refresh": ["--store", "{folder}/store"],
}
SHAPES = (
    inputs.eight_files,
    inputs.ten_word_documents,
    inputs.books,
    inputs.small_files,
    inputs.one_row_group,
    inputs.chinese,
    inputs.ready_tokens,
    inputs.web_like,
)


def arguments(job: str, corpus: Path, folder: str) -> list[str]:
    shutil.rmtree(f"{folder}/store", ignore_errors=True)
    return [str(corpus), "--out", f"{folder}/out", *(a.format(folder=folder) for a in JOBS[job])]


def in_python(job: str, corpus: Path, folder: str) -> None:
    """The job, its files and its report, in the active session."""
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        task([job, *arguments(job, corpus, folder)])


@cache
def text_bytes(path: Path) -> int:
    return sum(pq.read_table(file, columns=["text"]).nbytes for file in path.iterdir())


def shapes(_: list[str], folder: str) -> None:
    usual = None
    with embedded_session() as spark:
        for shape in SHAPES:
            path = shape()
            ours, spectra = timed(
                lambda path=path: Corpus.read(spark, path).spectra(), 3, 1 if usual else 3
            )
            tokens = "text" if shape is inputs.ready_tokens else peers.duckdb_words()
            peer, expected = timed(lambda p=path, t=tokens: peers.by_duckdb(p, t), 1, 0)
            assert peers.as_dicts(spectra) == expected, path
            per_byte = ours / text_bytes(path)
            usual = usual or per_byte
            size = f"{spectra.token.N:,} tokens, {spectra.token.V:,} types"
            print(f"{shape.__name__}: {size}; {ours:.2f} s, DuckDB {peer:.1f} s")
            verdict("  DuckDB, times ours", peer / ours, at_least=1)
            verdict("  per byte, times English", per_byte / usual, at_most=3)


def widths(jobs: list[str], folder: str) -> None:
    with embedded_session():
        for job in jobs:
            in_python(job, inputs.first_tokens(1_000_000), folder)
            usual = None
            for shape in SHAPES:
                try:
                    seconds, _ = timed(partial(in_python, job, shape(), folder), 1, 0)
                except InputError as refusal:
                    print(f"{job} {shape.__name__}: {refusal}")
                    continue
                usual = usual or seconds / text_bytes(shape())
                label = f"{job} {shape.__name__} {seconds:.1f} s, per byte, times English"
                verdict(label, seconds / text_bytes(shape()) / usual, at_most=3)


def interfaces(jobs: list[str], folder: str) -> None:
    spectrum = inputs.SHARED / "zipfr/spectra/Brown.spc"
    for command, limit in ((["--help"], 0.3), (["fit", spectrum], 1.5)):
        seconds = min(command_seconds(LNRE, *command) for _ in range(3))
        verdict(f"lnre {command[0]}, seconds", seconds, at_most=limit)
    start_up = min(spark_start_up_seconds() for _ in range(2))
    print(f"Spark's start-up: {start_up:.1f} s")
    submit = [Path(sys.executable).with_name("spark-submit")]
    submit += ["--properties-file", ROOT / "conf/laptop.conf"]
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    runs = [(job, inputs.first_tokens(size)) for job in jobs for size in (1000, 1_000_000)]
    for job, corpus in runs:
        for name, start in (
            ("lnre", [LNRE, job]),
            ("submit", [*submit, ROOT / f"jobs/{job}_job.py"]),
        ):
            try:
                seconds = command_seconds(*start, *arguments(job, corpus, folder))
            except RuntimeError as error:
                print(f"{job} {corpus.name} {name}: {str(error).splitlines()[-1]}")
                break
            label = f"{job} {corpus.name} {name} {seconds:.1f} s, past start-up"
            verdict(label, seconds - start_up, at_most=8)
    with embedded_session(brief=True):
        for job, corpus in runs[1::2]:
            seconds, _ = timed(partial(in_python, job, corpus, folder), 1)
            verdict(f"{job} {corpus.name} Python, warm", seconds, at_most=8)


def measured(job: str, corpus: Path, folder: str) -> float:
    with peak_memory() as peaks:
        seconds = command_seconds(LNRE, job, *arguments(job, corpus, folder))
    summary = json.loads(Path(folder, "out/summary.json").read_text())
    print(f"{job} {corpus.name}: {summary['tokens']:,} tokens, {seconds:.0f} s", end=", ")
    print(f"{summary['types']:,} types, JVM {peaks['jvm']:.1f} GB")
    verdict("  driver GB", peaks["driver"], at_most=1)
    verdict("  worker GB", peaks["worker"], at_most=1)
    return seconds


def scale(jobs: list[str], folder: str) -> None:
    for job in jobs:
        usual, tenfold = (
            measured(job, inputs.scaled(copies, inputs.respelt), folder) for copies in (1, 10)
        )
        verdict("  ten times the text, times the time", tenfold / usual, at_most=12)


def billions(jobs: list[str], folder: str) -> None:
    for job, copies in (("profile", 47), ("ngrams", 16)):
        if job in jobs:
            measured(job, inputs.scaled(copies, inputs.respelt), folder)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (interfaces, scale, billions, shapes, widths)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--jobs", default=",".join(JOBS))
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for part in given.parts:
            parts[part](given.jobs.split(","), scratch)
