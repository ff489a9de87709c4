"""The first, vectorised cut of a text: into chunks, at the ASCII bytes that no word can hold."""

import numpy as np

from lnre_spark.text.compiled import inlined, lean_kernel
from lnre_spark.text.intrinsics import bytes_between, lowest_bit

ONE = np.uint64(1)


@inlined
def first_bits(count: int) -> np.uint64:
    """A mask of the lowest `count` bits, or of all 64."""
    return ~np.uint64(0) >> np.uint64(64 - min(count, 64))


@inlined
def bytes_equal(data: np.ndarray, position: int, byte: int) -> np.uint64:
    return bytes_between(data, position, byte, byte)


@inlined
def _chunk_bytes(data: np.ndarray, position: int, only_spaces_cut: bool) -> np.uint64:
    spaces = bytes_between(data, position, 0x09, 0x0D) | bytes_equal(data, position, 0x20)
    in_words = (
        bytes_between(data, position, 0x61, 0x7A)  # a-z
        | bytes_between(data, position, 0x41, 0x5A)  # A-Z
        | bytes_between(data, position, 0x30, 0x39)  # 0-9
        | bytes_equal(data, position, 0x27)  # '
        | bytes_equal(data, position, 0x2D)  # -
        | bytes_between(data, position, 0x80, 0xFF)
    )
    return ~spaces if only_spaces_cut else in_words


@lean_kernel
def find_chunks(
    data: np.ndarray,
    offsets: np.ndarray,
    only_spaces_cut: bool,
    edges: np.ndarray,
    chunk_offsets: np.ndarray,
) -> None:
    """Fill `edges` with the chunks' starts and ends, and `chunk_offsets` with each text's first."""
    count = np.uint64(0)
    chunk_offsets[0] = 0
    for text in range(len(offsets) - 1):
        end = offsets[text + 1]
        inside_before = wide_before = np.uint64(0)
        for position in range(offsets[text], end, 64):
            wide = bytes_between(data, position, 0x80, 0xFF)
            # Hebrew has " inside words, so it stays with a character beyond ASCII before it.
            quotes = bytes_equal(data, position, 0x22) & (wide << ONE | wide_before)
            wide_before = wide >> np.uint64(63)
            inside = _chunk_bytes(data, position, only_spaces_cut) | quotes
            inside &= first_bits(end - position)
            changes = inside ^ (inside << ONE | inside_before)
            inside_before = inside >> np.uint64(63)
            while changes:
                edges[count] = position + lowest_bit(changes)
                count += ONE
                changes &= changes - ONE
        if inside_before:
            edges[count] = end
            count += ONE
        chunk_offsets[text + 1] = count >> ONE
