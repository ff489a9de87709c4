"""Seeded samples of whole documents, each split into a training and a test part."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from lnre_spark.errors import InputError
from lnre_spark.evaluation.pool import Pool


class Split(NamedTuple):
    """Documents of a pool. Each part is read up to its size, which cuts its last document."""

    pool: Pool
    training: np.ndarray
    test: np.ndarray


@dataclass(frozen=True)
class Design:
    """`samples` times: predict, from `training` tokens, each multiple of them in `factors`."""

    samples: int
    training: int
    factors: tuple[float, ...]
    chronological: bool = False
    seed: int = 0

    @property
    def sizes(self) -> np.ndarray:
        return np.maximum(np.rint(self.training * np.array(self.factors)), 1).astype(np.int64)


def room_for(factor: float) -> float:
    """The training sizes that a sample takes up, with a margin for documents that are cut."""
    return max(factor + 2, 1.05 * factor)


def choose_splits(pool: Pool, design: Design) -> tuple[Iterator[Split], bool]:
    """The samples, and whether they overlap: they do only where the pool is too small."""
    rest = _shuffled(pool, design.seed, 0)
    apart: list[Split] = []
    while len(apart) < design.samples and (split := _first_split(pool, rest, design)):
        apart.append(split)
        rest = rest[len(split.training) + len(split.test) :]
    if len(apart) == design.samples:
        return iter(apart), False
    return (_repeated_split(pool, design, number) for number in range(design.samples)), True


def scrambled(split: Split, rng: np.random.Generator) -> Split:
    """The same tokens in random order, in documents of the same lengths."""
    pool, documents = split.pool, np.r_[split.training, split.test]
    texts = pa.LargeListArray.from_arrays(pool.offsets, pool.ids)
    ids = rng.permutation(texts.take(documents).flatten().to_numpy())
    offsets = np.r_[0, np.cumsum(pool.lengths(documents))]
    mixed = dataclasses.replace(
        pool, ids=ids, offsets=offsets, hashes=pool.hashes[documents], days=pool.days[documents]
    )
    return Split(mixed, *np.split(np.arange(len(documents)), [len(split.training)]))


def _repeated_split(pool: Pool, design: Design, number: int) -> Split:
    split = _first_split(pool, _shuffled(pool, design.seed, number), design)
    if split is None:
        raise InputError(
            f"{len(pool.ids):,} tokens in {len(pool.hashes):,} documents cannot be split into "
            f"{design.training:,} for training and {design.sizes[-1]:,} from other documents; "
            "lower --training or --factors, or cut long documents into several rows"
        )
    return split


def _first_split(pool: Pool, documents: np.ndarray, design: Design) -> Split | None:
    """The split of the fewest of `documents` that fill both parts; None if all do not."""
    needed = design.training + design.sizes[-1]
    ends = np.cumsum(pool.lengths(documents))
    while (count := np.searchsorted(ends, needed) + 1) <= len(ends):
        sample = documents[:count]
        if design.chronological:
            sample = sample[np.argsort(pool.days[sample], kind="stable")]
        so_far = np.cumsum(pool.lengths(sample))
        last = np.searchsorted(so_far, design.training)
        # The rest of the last training document is lost: in the test part it would be a leak.
        if (lacking := design.sizes[-1] - (so_far[-1] - so_far[last])) <= 0:
            return Split(pool, sample[: last + 1], sample[last + 1 :])
        needed = so_far[-1] + lacking
    return None


def _shuffled(pool: Pool, seed: int, number: int) -> np.ndarray:
    """The documents in the order of a seeded hash, whatever order they came in."""
    salt = np.random.SeedSequence([seed, number]).generate_state(1, np.uint64)
    keys = pool.hashes.view(np.uint64) ^ salt
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):  # SplitMix64
        keys = (keys ^ keys >> np.uint64(shift)) * np.uint64(multiplier)
    return np.argsort(keys)
