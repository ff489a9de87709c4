"""What is counted in a sample: what a method may see, and the truth that it is held to."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lnre_spark.evaluation.pool import Pool
from lnre_spark.evaluation.running_counts import RunningCounts
from lnre_spark.evaluation.splits import ExperimentDesign, KeyRange, SampleParts, scrambled, split
from lnre_spark.stats.frequency.growth_curve import GrowthCurve
from lnre_spark.stats.frequency.spectra import Spectra

_CURVE_POINTS = 20


class Training(NamedTuple):
    """All that a method may see."""

    spectra: Spectra
    curve: GrowthCurve  # types in the order of the text


class Observation(NamedTuple):
    sample: int  # from 1
    text: str  # "original" or "scrambled"
    training: Training
    test: dict[str, np.ndarray]  # each of `QUANTITIES`, at the design's sizes


def observe(
    pool: Pool, sample: KeyRange, index: int, design: ExperimentDesign, *, control: bool
) -> list[Observation]:
    """Count the sample with this `index`; for the `control`, once more with its words scrambled."""
    parts = split(pool, sample, design)
    found = [Observation(index + 1, "original", *_counted(parts, design))]
    if control:
        mixed = scrambled(parts, np.random.default_rng([design.seed, index]))
        found.append(Observation(index + 1, "scrambled", *_counted(mixed, design)))
    return found


def _counted(
    parts: SampleParts, design: ExperimentDesign
) -> tuple[Training, dict[str, np.ndarray]]:
    test = RunningCounts(parts.pool, parts.test).read_to(design.sizes)
    counts = RunningCounts(parts.pool, parts.training)
    steps = np.unique(np.ceil(np.linspace(0, design.training, _CURVE_POINTS + 1)[1:]))
    curve = GrowthCurve(steps, counts.read_to(steps)["types"])
    return Training(counts.spectra(), curve), test
