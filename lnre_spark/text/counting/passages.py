"""Passages of equal length, which stand in for documents where a corpus has too few."""

import numpy as np

_STRIDE = 0x9E3779B1  # odd, so that neighbouring passages fall into different hash buckets


def cut_passages(
    offsets: np.ndarray, hashes: np.ndarray, tokens: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cut documents into runs of at most `tokens`: their offsets, hashes and documents."""
    lengths = np.diff(offsets)
    counts = np.maximum(1, -(-lengths // tokens))
    documents = np.repeat(np.arange(len(counts)), counts)
    ranks = np.arange(len(documents)) - (np.cumsum(counts) - counts)[documents]
    starts = offsets[documents] + ranks * lengths[documents] // counts[documents]
    return np.r_[starts, offsets[-1]], hashes[documents] + ranks * _STRIDE, documents
