"""What is counted in a sample: what a method may see, and the truth that it is held to."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lnre_spark.evaluation.pool import Pool
from lnre_spark.evaluation.running_counts import Classes, RunningCounts, quantities, spectra_of
from lnre_spark.evaluation.scrambling import scrambled
from lnre_spark.evaluation.splits import ExperimentDesign, KeyRange, SampleParts, split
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


class SampleCounts(NamedTuple):
    """What a pool holds of an `Observation`. The totals are those of `RunningCounts`."""

    sample: int
    text: str
    classes: Classes
    training_totals: np.ndarray
    test_totals: np.ndarray


def count_sample(
    pool: Pool, sample: KeyRange, index: int, design: ExperimentDesign, *, control: bool
) -> list[SampleCounts]:
    """Count the sample with this `index`; for the `control`, once more with its words scrambled."""

    def counted(text: str, parts: SampleParts) -> SampleCounts:
        test = RunningCounts(parts.pool, parts.test).totals_at(design.sizes)
        counts = RunningCounts(parts.pool, parts.training)
        training = counts.totals_at(_curve_sizes(design))
        return SampleCounts(index + 1, text, counts.classes(), training, test)

    parts = split(pool, sample, design)
    found = [counted("original", parts)]
    if control:
        mixed = scrambled(parts, np.random.default_rng([design.seed, index]))
        found.append(counted("scrambled", mixed))
    return found


def observation_of(shares: Sequence[SampleCounts], design: ExperimentDesign) -> Observation:
    """From the counts of one text in every share of the vocabulary."""
    sizes, (samples, texts, classes, training, test) = (
        _curve_sizes(design),
        zip(*shares, strict=True),
    )
    curve = GrowthCurve(sizes, quantities(np.sum(training, axis=0), sizes)["types"])
    truth = quantities(np.sum(test, axis=0), design.sizes)
    return Observation(samples[0], texts[0], Training(spectra_of(classes), curve), truth)


def _curve_sizes(design: ExperimentDesign) -> np.ndarray:
    return np.unique(np.ceil(np.linspace(0, design.training, _CURVE_POINTS + 1)[1:]))
