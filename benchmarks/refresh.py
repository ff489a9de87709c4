"""What a refresh costs, and whether it survives kills and overlapping runs.

python -m benchmarks.refresh cost [--copies 10] [--keep DIR]
python -m benchmarks.refresh kills [--kills 30] [--own-engine]

Both run on Sail where it is installed.
"""

import argparse
import contextlib
import os
import random
import signal
import socket
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

import lnre_spark as lnre
from benchmarks import inputs
from benchmarks.harness import LNRE, default_session, peak_memory, timed, verdict
from lnre_spark.engine.installed import chosen_engine
from lnre_spark.engine.session import embedded_session
from lnre_spark.store.folder import StoreFolder
from lnre_spark.store.units import read_units
from lnre_spark.text.synthetic import synthetic_corpus

_FILES_A_COPY = 8


def cost(work: Path, copies: int) -> None:
    """Build a store of 65M tokens a copy, unless `work` has one; add 1% at a time; then profile."""
    corpus = work / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for path in inputs.scaled(copies, inputs.respelt).iterdir():
        if not (corpus / path.name).exists():
            os.link(path, corpus / path.name)
    unused = sorted(inputs.misspelt(copies).iterdir())
    unused = [path for path in unused if not (corpus / path.name).exists()]

    session = embedded_session() if chosen_engine() == "sail" else default_session()
    with session as spark, peak_memory() as peaks:

        def refresh() -> dict:
            result = lnre.refresh(corpus, store=work / "store", spark=spark)
            result.save(work / "refreshed")
            return result.summary()

        def profile(path: Path) -> None:
            lnre.profile(lnre.Corpus.read(spark, path)).save(work / "profiled")
            if chosen_engine() == "spark":
                spark.catalog.clearCache()

        profile(inputs.eight_files())  # to warm up
        took, built = timed(refresh, runs=1, warm_ups=0)
        print(f"first run: {took:.1f} s, {built['tokens']:,} tokens, {built['types']:,} types")
        sizes = (_bytes(work / name) / 1e6 for name in ("corpus", "store"))
        print("corpus {:,.0f} MB, store {:,.0f} MB".format(*sizes), flush=True)
        seconds = []
        for path in unused[:4]:  # the first is to warm up
            _write_sample(path, copies * _FILES_A_COPY / 100, corpus / path.name)
            took, summary = timed(refresh, runs=1, warm_ups=0)
            print(
                f"adding {summary['last_change']['new_tokens']:,} tokens: {took:.2f} s", flush=True
            )
            seconds.append(took)
        print(f"nothing new: {timed(refresh, runs=1, warm_ups=0)[0]:.2f} s")
        print("peak GB:", {role: round(peak, 2) for role, peak in peaks.items()}, flush=True)

        whole, _ = timed(lambda: profile(corpus), runs=1, warm_ups=0)
        ours, theirs = (
            _checksum(spark.read.parquet(str(work / name / "words.parquet")))
            for name in ("refreshed", "profiled")
        )
        assert ours == theirs
        print(f"a profile of the whole, with the same counts: {whole:.1f} s")
        share = 100 * statistics.median(seconds[1:]) / whole
        verdict("adding 1% against that profile, in %", share, at_most=10)


def _write_sample(source: Path, share: float, target: Path) -> None:
    table = pq.read_table(source)
    rows = random.Random(0).sample(range(len(table)), round(len(table) * min(share, 1)))
    pq.write_table(table.take(sorted(rows)), target, row_group_size=1000)


def _bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*.parquet") if path.is_file())


def _checksum(words: DataFrame) -> tuple:
    return tuple(words.agg(F.count("*"), F.bit_xor(F.xxhash64("word", "tf", "df"))).collect()[0])


class Trial:
    """A small synthetic corpus that keeps changing, and `lnre refresh` on it."""

    def __init__(self, work: Path, environment: dict[str, str]) -> None:
        self.corpus, self.store, self.out = work / "corpus", work / "store", work / "out"
        self.corpus.mkdir()
        self.environment, self.chance = environment, random.Random(0)
        self.states: list[dict] = []  # the counts of each state that the corpus has been in

    def change(self) -> None:
        """Add a file; at times also rewrite or remove an older one."""
        older, step = sorted(self.corpus.iterdir()), len(self.states)
        pq.write_table(synthetic_corpus(60, 100, step), self.corpus / f"{step:03}.parquet")
        if step % 3 == 1:
            pq.write_table(synthetic_corpus(50, 100, 1000 + step), self.chance.choice(older))
        elif step % 3 == 2:
            self.chance.choice(older).unlink()
        texts = [text.split() for text in pq.read_table(self.corpus)["text"].to_pylist()]
        tf = Counter(word for words in texts for word in words)
        df = Counter(word for words in texts for word in set(words))
        self.states.append({word: (tf[word], df[word]) for word in tf})

    def start(self) -> subprocess.Popen:
        """Returns once the run has its session, so that no kill is wasted on starting up."""
        probe = self.store / "data" / ".writable"
        probe.unlink(missing_ok=True)
        places = [self.corpus, "--store", self.store, "--out", self.out]
        process = subprocess.Popen(
            [LNRE, "refresh", *places, "--tokenizer", "whitespace"],
            env=self.environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
        while not probe.exists() and process.poll() is None:
            time.sleep(0.01)
        return process

    def finish(self, *processes: subprocess.Popen) -> None:
        for process in processes:
            errors = process.communicate()[1]
            assert process.returncode == 0, errors.decode()
        assert self.stored_state() == len(self.states) - 1
        assert _as_counts(pq.read_table(self.out / "words.parquet")) == self.states[-1]

    def stored_state(self) -> int:
        """Which of `states` the store holds, in its totals and in its parts alike."""
        folder = StoreFolder(self.store)
        manifest = folder.latest()
        assert manifest is not None
        folder.check(manifest)
        totals = _as_counts(pq.read_table(self.store / "data" / str(manifest.totals)))
        live = {(unit.part, unit.unit) for unit in read_units(folder, manifest) if unit.live}
        tables = []
        for part in manifest.parts:
            for row in pq.read_table(self.store / "data" / part).to_pylist():
                counts, start = pa.ipc.open_stream(row["counts"]).read_all(), 0
                for each in row["slices"]:
                    if (part, each["unit"]) in live:
                        tables.append(counts.slice(start, each["rows"]))
                    start += each["rows"]
        assert _as_counts(*tables) == totals
        return self.states.index(totals)


def _as_counts(*tables: pa.Table) -> dict:
    tf, df = Counter(), Counter()
    for row in (row for table in tables for row in table.to_pylist()):
        tf[row["word"]] += row["tf"]
        df[row["word"]] += row["df"]
    return {word: (tf[word], df[word]) for word in tf}


@contextlib.contextmanager
def _connect_server() -> Iterator[dict[str, str]]:
    """The environment in which `lnre` uses a Spark Connect server on loopback."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    environment = os.environ | {"SPARK_REMOTE": f"sc://127.0.0.1:{port}"}
    server = {
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(port),
        "spark.driver.memory": "2g",
    }
    with embedded_session(**server):
        yield environment


def kills(work: Path, count: int, own_engine: bool) -> None:
    """SIGKILL `count` runs at random moments, then let two pairs of runs overlap."""
    with (
        contextlib.nullcontext(dict(os.environ)) if own_engine else _connect_server() as environment
    ):
        trial, outcomes = Trial(work, environment), Counter()
        for _ in range(2):
            trial.change()
            process, start = trial.start(), time.perf_counter()
            trial.finish(process)
            span = time.perf_counter() - start
        while outcomes.total() < count:
            before = trial.stored_state()
            trial.change()
            process, delay = trial.start(), trial.chance.uniform(0, span)
            start = time.perf_counter()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(delay)
                span = time.perf_counter() - start  # it was quicker than the kill
                trial.finish(process)
                continue
            os.killpg(process.pid, signal.SIGKILL)
            process.communicate()
            after = trial.stored_state()
            assert after in (before, len(trial.states) - 1)
            outcomes["before the commit" if after == before else "after the commit"] += 1
            print(f"killed after {delay:.1f} of {span:.1f} s: {dict(outcomes)}", flush=True)
        trial.finish(trial.start())
        for _ in range(2):
            trial.change()
            first, second = trial.start(), trial.start()
            assert first.poll() is None, "the runs did not overlap"
            trial.finish(first, second)
    print(f"{count} kills and two pairs of overlapping runs: nothing lost or counted twice")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figure", choices=("cost", "kills"))
    parser.add_argument("--copies", type=int, default=10, help="of 65M tokens each")
    parser.add_argument("--keep", type=Path, help="a folder to keep the store in, to go on later")
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument(
        "--own-engine",
        action="store_true",
        help="each run has its own Spark, which is killed with it, as Sail always is",
    )
    given = parser.parse_args()
    inputs.DATA.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=inputs.DATA) as work:
        if given.figure == "cost":
            cost(given.keep or Path(work), given.copies)
        else:
            kills(Path(work), given.kills, given.own_engine or chosen_engine() == "sail")


if __name__ == "__main__":
    main()
