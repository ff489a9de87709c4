"""The passes over a table that `smoothing` and `links` make."""

import numpy as np

from lnre_spark.text.compiled import inlined, lean_kernel
from lnre_spark.text.intrinsics import either


@inlined
def _discount(discounts: np.ndarray, count: int) -> float:
    return discounts[np.uint64(min(count, len(discounts) - 1))]


@lean_kernel
def sum_contexts(
    counts: np.ndarray,
    is_kept: np.ndarray,
    contexts: np.ndarray,
    discounts: np.ndarray,
    total: np.ndarray,
    freed: np.ndarray,
) -> None:
    for row in range(len(counts)):
        context, count = np.uint32(contexts[row]), counts[row]
        total[context] += count
        freed[context] += either(is_kept[row], _discount(discounts, count), np.float64(count))


@lean_kernel
def fill_probabilities(
    counts: np.ndarray,
    is_kept: np.ndarray,
    contexts: np.ndarray,
    discounts: np.ndarray,
    scale: np.ndarray,
    backoff: np.ndarray,
    interpolates: bool,
    probabilities: np.ndarray,
) -> None:
    """`probabilities` start as those of the suffixes."""
    for row in range(len(counts)):
        context, count = np.uint32(contexts[row]), counts[row]
        own = (count - _discount(discounts, count)) * scale[context]
        backed_off = backoff[context] * probabilities[row]
        if interpolates:
            own += backed_off
        probabilities[row] = either(is_kept[row], own, backed_off)


@lean_kernel
def fill_ngrams(
    first_words: np.ndarray, suffixes: np.ndarray, shorter: np.ndarray, ids: np.ndarray
) -> None:
    for row in range(len(ids)):
        ids[row, 0] = first_words[row, 0]
        for column in range(shorter.shape[1]):
            ids[row, column + 1] = shorter[np.uint32(suffixes[row]), column]
