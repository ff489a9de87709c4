"""Random samples of tokens without replacement, in time that grows with the types alone."""

import numpy as np
from numpy.typing import ArrayLike

from lnre_spark.errors import InputError
from lnre_spark.stats.frequency.arrays import Array, checked
from lnre_spark.stats.frequency.limits import (
    MOST_SIZES,
    MOST_TERMS,
    Seed,
    generator,
    require_at_most,
)

MOST_SAMPLED_TOKENS = 10**14  # about the root of this many are drawn one by one


def nested_samples(frequencies: Array, sizes: ArrayLike, seed: Seed) -> list[Array]:
    """The frequencies in a sample of each size; each sample lies within the larger ones."""
    sizes = checked(sizes, "the sample size", whole=True).ravel()
    require_at_most(frequencies.sum(dtype=float), MOST_SAMPLED_TOKENS, "tokens to draw from")
    require_at_most(len(sizes), MOST_SIZES, "samples")
    require_at_most(len(sizes) * len(frequencies), MOST_TERMS, "counts (samples times types)")
    if (sizes > frequencies.sum()).any():
        raise InputError(f"cannot draw {sizes.max():,} of {frequencies.sum():,} tokens; draw fewer")
    rng, samples = generator(seed), {}
    for size in np.unique(sizes)[::-1]:
        frequencies = _sample(frequencies, size, rng)
        samples[size] = frequencies
    return [samples[size] for size in sizes]


def _sample(frequencies: Array, size: int, rng: np.random.Generator) -> Array:
    # numpy's hypergeometric sampler stops at 10^9 tokens. Keeping each token by chance
    # misses the size by about its square root, and those few are drawn one by one.
    kept = rng.binomial(frequencies, size / max(frequencies.sum(), 1))
    missing = size - kept.sum()
    pool = frequencies - kept if missing > 0 else kept
    tokens = rng.choice(pool.sum(), abs(missing), replace=False)
    types = np.searchsorted(np.cumsum(pool), tokens, side="right")
    return kept + np.sign(missing) * np.bincount(types, minlength=len(kept))
