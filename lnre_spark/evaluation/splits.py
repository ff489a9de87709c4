"""Seeded samples of whole documents, each split into a training and a test part.

Documents are shuffled by giving each a random key, which depends only on its hash. A sample is a
range of keys, so any task can tell which of its documents belong to it.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lnre_spark.errors import InputError
from lnre_spark.evaluation.pool import Pool
from lnre_spark.evaluation.runs import Outline

_LIKELY_ENOUGH = 1.2
_SPLITMIX_ROUNDS = ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB))


@dataclass(frozen=True)
class ExperimentDesign:
    """`samples` times: predict, from `training` tokens, each multiple of them in `factors`."""

    samples: int
    training: int
    factors: tuple[float, ...]
    chronological: bool = False
    seed: int = 0

    @property
    def sizes(self) -> np.ndarray:
        return np.maximum(np.rint(self.training * np.array(self.factors)), 1).astype(np.int64)

    @property
    def sample_tokens(self) -> int:
        return self.training + int(self.sizes[-1])


class Shuffle(NamedTuple):
    """One of the random orders of the documents that a `seed` gives."""

    seed: int
    number: int

    def keys(self, hashes: np.ndarray) -> np.ndarray:
        keys = hashes.view(np.uint64) ^ np.random.SeedSequence(list(self)).generate_state(1, "u8")
        for shift, multiplier in _SPLITMIX_ROUNDS:
            keys ^= keys >> np.uint64(shift)
            keys *= np.uint64(multiplier)
        return keys


class KeyRange(NamedTuple):
    """A sample: the documents whose keys in a `shuffle` are from `first` to `last`."""

    shuffle: Shuffle
    first: np.uint64
    last: np.uint64
    tokens: int

    def holds(self, hashes: np.ndarray) -> np.ndarray:
        keys = self.shuffle.keys(hashes)
        return (self.first <= keys) & (keys <= self.last)


class SampleParts(NamedTuple):
    """Documents of a pool. Each part is read up to its size, which cuts its last document."""

    pool: Pool
    training: np.ndarray
    test: np.ndarray


def room_for(factor: float) -> float:
    """The training sizes that a sample takes up, with a margin for documents that are cut."""
    return max(factor + 2, 1.05 * factor)


def choose_samples(outline: Outline, design: ExperimentDesign) -> tuple[list[KeyRange], bool]:
    """The samples, and whether they overlap: they do only where the documents are too few."""
    apart = _samples_in_a_row(outline, design, Shuffle(design.seed, 0), design.samples)
    if len(apart) == design.samples:
        return apart, False
    overlapping = []
    for number in range(design.samples):
        found = _samples_in_a_row(outline, design, Shuffle(design.seed, number), 1)
        if not found:
            raise InputError(
                f"{outline.lengths.sum():,} tokens in {len(outline.lengths):,} documents cannot be "
                f"split into {design.training:,} for training and {design.sizes[-1]:,} from other "
                "documents; lower --training or --factors, or cut long documents into several rows"
            )
        overlapping += found
    return overlapping, True


def split(pool: Pool, sample: KeyRange, design: ExperimentDesign) -> SampleParts:
    """The parts of a `sample`, all of whose documents are in the `pool`."""
    documents = np.flatnonzero(sample.holds(pool.hashes))
    documents = documents[np.argsort(sample.shuffle.keys(pool.hashes[documents]))]
    return SampleParts(pool, *_training_and_test(pool.outline(), documents, design))


def _samples_in_a_row(
    outline: Outline, design: ExperimentDesign, shuffle: Shuffle, wanted: int
) -> list[KeyRange]:
    """Each of the fewest further documents that fill both its parts; too few if text runs out."""
    keys, tokens = shuffle.keys(outline.hashes), outline.lengths.sum()
    if wanted * design.sample_tokens > tokens:
        return []
    share = _LIKELY_ENOUGH * wanted * design.sample_tokens / tokens
    if share < 1:  # which spares sorting all documents
        is_early = keys < np.uint64(share * 2**64)
        samples = _first_samples(outline.where(is_early), keys[is_early], design, shuffle, wanted)
        if len(samples) == wanted:
            return samples
    return _first_samples(outline, keys, design, shuffle, wanted)


def _first_samples(
    outline: Outline, keys: np.ndarray, design: ExperimentDesign, shuffle: Shuffle, wanted: int
) -> list[KeyRange]:
    shuffled = np.argsort(keys).astype(np.int32)
    keys.sort()
    tokens_up_to = np.cumsum(outline.lengths[shuffled], dtype=np.int64)

    samples: list[KeyRange] = []
    start, goal = 0, design.sample_tokens
    tokens = outline.lengths.sum()
    while len(samples) < wanted and goal <= tokens:
        last_key = keys[np.searchsorted(tokens_up_to, goal)]
        end = int(np.searchsorted(keys, last_key, side="right"))  # copies stay together
        lacking = design.sizes[-1] - _test_tokens(outline, shuffled[start:end], design)
        if lacking > 0:
            goal = tokens_up_to[end - 1] + lacking
        else:
            size = int(outline.lengths[shuffled[start:end]].sum())
            samples.append(KeyRange(shuffle, keys[start], last_key, size))
            start, goal = end, tokens_up_to[end - 1] + design.sample_tokens
    return samples


def _test_tokens(outline: Outline, documents: np.ndarray, design: ExperimentDesign) -> int:
    _, test = _training_and_test(outline, documents, design)
    return outline.lengths[test].sum()


def _training_and_test(
    outline: Outline, documents: np.ndarray, design: ExperimentDesign
) -> tuple[np.ndarray, np.ndarray]:
    """Neither the rest of the last training document nor a copy of any is test text."""
    if design.chronological:
        documents = documents[np.argsort(outline.days[documents], kind="stable")]
    count = np.searchsorted(np.cumsum(outline.lengths[documents]), design.training) + 1
    training, others = documents[:count], documents[count:]
    # numpy's isin would sort all hashes, in several times their memory.
    is_copy = pc.is_in(outline.hashes[others], pa.array(outline.hashes[training]))
    return training, others[~is_copy.to_numpy(zero_copy_only=False)]
