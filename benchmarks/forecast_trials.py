"""Training samples and what really followed them, counted once and kept in benchmarks/data."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.forecast_corpora import PACKAGED, SHARED, SIMULATED, pools
from benchmarks.inputs import DATA
from lnre_spark.evaluation.pool import Pool
from lnre_spark.evaluation.running_counts import RunningCounts
from lnre_spark.evaluation.splits import room_for
from lnre_spark.stats.forecast.sample import TextSample
from lnre_spark.stats.forecast.thinning import thin
from lnre_spark.stats.forecast.trend import summarise

KINDS = ("order 1", "scrambled", "order 2", "order 3", "order 4", "order 5")
# For each farthest factor, those that are tried with the largest training part it leaves room for.
_FACTORS = {
    3: (0.03, 0.3, 1, 3),
    10: (3, 10),
    30: (10, 30),
    100: (0.3, 1, 3, 10, 30, 100),
    300: (30, 100, 300),
    1000: (100, 1000),
}
_LEAST_TOKENS, _MOST_TOKENS, _LEAST_DOCUMENTS = 5000, 1_000_000, 3


def trials(kind: str) -> pd.DataFrame:
    """A row per sample and factor: its `SampleSummary`, and each quantity as `true_...`."""
    frames = []
    for corpus in (*SHARED, *PACKAGED, SIMULATED):
        path = DATA / "trials" / f"{corpus}-{kind.replace(' ', '-')}.parquet"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            pd.DataFrame(_of_corpus(corpus, kind)).to_parquet(path)
        frames.append(pd.read_parquet(path).assign(corpus=corpus))
    return pd.concat([frame for frame in frames if len(frame)], ignore_index=True)


def _of_corpus(corpus: str, kind: str) -> Iterator[dict[str, Any]]:
    scramble = kind == "scrambled"
    random = np.random.default_rng(1)
    for part, pool in pools(corpus, 1 if scramble else int(kind[-1])):
        if scramble and corpus != SIMULATED and part != "whole":
            break
        samples = 60 if part == "whole" and kind == "order 1" else 16
        for number in range(samples):
            if scramble and number % 4 == 0:
                pool = dataclasses.replace(pool, ids=random.permutation(pool.ids))
            documents = random.permutation(len(pool.hashes))
            yield from (row | {"part": part} for row in _of_sample(pool, documents, scramble))


def _of_sample(pool: Pool, documents: np.ndarray, scramble: bool) -> Iterator[dict[str, Any]]:
    """Test text is read from one end of `documents`, and training text from the other."""
    least = max(_LEAST_TOKENS, _LEAST_DOCUMENTS * len(pool.ids) / len(documents))
    plan = {
        farthest: size
        for farthest in reversed(_FACTORS)
        if (size := min(int(len(pool.ids) / room_for(farthest)), _MOST_TOKENS)) >= least
    }
    sizes = sorted({int(size * factor) for far, size in plan.items() for factor in _FACTORS[far]})
    truth = pd.DataFrame(RunningCounts(pool, documents).read_to(np.array(sizes)), index=sizes)
    if scramble:
        truth = truth.assign(document_hapaxes=truth["hapaxes"], oov_rate=truth["hapaxes"] / sizes)
    counts = RunningCounts(pool, documents[::-1])
    for farthest, size in plan.items():
        counts.read_to(np.array([size]))
        sample = TextSample.of(counts.spectra().token if scramble else counts.spectra())
        if sample.units < 2:
            continue
        summary = summarise(sample)._asdict() | {"tokens": size, "farthest": farthest}
        for factor in _FACTORS[farthest]:
            row = summary | {"factor": factor}
            row |= truth.loc[int(size * factor)].add_prefix("true_").to_dict()
            if factor <= 1:
                part = thin(sample, np.array([size * factor])).quantities()
                row |= {f"thinned_{name}": values[0] for name, values in part.items()}
            yield row
