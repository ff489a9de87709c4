"""The kernel that counts the sources of each word."""

import numpy as np

from lnre_spark.text.compiled import kernel

_SATURATED = 40.0  # from here on, 1 - exp(-uses) is 1 in floating point


@kernel
def spread_over_sources(
    starts: np.ndarray,
    words: np.ndarray,
    df: np.ndarray,
    slices: np.ndarray,
    sources: np.ndarray,
    weights: np.ndarray,
    types: int,
) -> np.ndarray:
    """For each word, the sum over sources of 1 - exp(-uses): by weighted df, and by plain df.

    The first three are a CSR matrix with a row per slice. `slices` are in order of `sources`.
    """
    spread, uses = np.zeros((types, 2)), np.zeros((types, 2))
    of_plain_uses = -np.expm1(-np.arange(_SATURATED + 1))
    used, count = np.empty(types + 1, np.uint32), 0
    for place, row in enumerate(slices):
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            word = used[count] = np.uint32(words[entry])
            count += uses[word, 1] == 0  # a jump here could not be predicted
            uses[word, 0] += weights[row] * df[entry]
            uses[word, 1] += df[entry]
        if place + 1 == len(slices) or sources[slices[place + 1]] != sources[row]:
            for word in used[:count]:
                spread[word, 0] += 1 - np.exp(-uses[word, 0])
                spread[word, 1] += of_plain_uses[int(min(uses[word, 1], _SATURATED))]
                uses[word, 0] = uses[word, 1] = 0
            count = 0
    return spread
