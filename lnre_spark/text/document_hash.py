"""Spark's `xxhash64` of a text or of its ready tokens, for documents that the JVM never sees.

That is XXH64 with the seed 42. Each token's hash seeds the next, and nulls are passed over.
"""

import numpy as np
import pyarrow as pa

from lnre_spark.text.compiled import inlined, lean_kernel
from lnre_spark.text.intrinsics import eight_bytes
from lnre_spark.text.strings import padded_bytes, unnest

_SEED = 42
_P1, _P2, _P3, _P4, _P5 = np.array(
    [
        0x9E3779B185EBCA87,
        0xC2B2AE3D27D4EB4F,
        0x165667B19E3779F9,
        0x85EBCA77C2B2AE63,
        0x27D4EB2F165667C5,
    ],
    np.uint64,
)


def document_hashes(texts: pa.Array) -> np.ndarray:
    nesting, strings = unnest(texts)
    firsts = nesting[0] if nesting else np.arange(len(texts) + 1)
    if strings.null_count:
        firsts = np.r_[0, np.cumsum(strings.is_valid().to_numpy(zero_copy_only=False))][firsts]
        strings = strings.drop_null()
    hashes = np.full(len(texts), _SEED, np.uint64)
    _fold(*padded_bytes(strings), firsts, hashes)
    return hashes.view(np.int64)


@lean_kernel
def _fold(data: np.ndarray, offsets: np.ndarray, firsts: np.ndarray, hashes: np.ndarray) -> None:
    for document in range(len(hashes)):
        state = hashes[document]
        for string in range(np.uint64(firsts[document]), np.uint64(firsts[document + 1])):
            state = _xxh64(data, offsets[string], offsets[string + np.uint64(1)], state)
        hashes[document] = state


@inlined
def _turned(value: np.uint64, bits: int) -> np.uint64:
    return value << np.uint64(bits) | value >> np.uint64(64 - bits)


@inlined
def _round(state: np.uint64, lane: np.uint64) -> np.uint64:
    return _turned(state + lane * _P2, 31) * _P1


@inlined
def _xxh64(data: np.ndarray, start: int, end: int, seed: np.uint64) -> np.uint64:
    zero, size, state = np.uint64(0), np.uint64(end - start), seed + _P5
    if end - start >= 32:
        a, b, c, d = seed + _P1 + _P2, seed + _P2, seed, seed - _P1
        while end - start >= 32:
            a, b = _round(a, eight_bytes(data, start)), _round(b, eight_bytes(data, start + 8))
            c = _round(c, eight_bytes(data, start + 16))
            d = _round(d, eight_bytes(data, start + 24))
            start += 32
        state = _turned(a, 1) + _turned(b, 7) + _turned(c, 12) + _turned(d, 18)
        for lane in (a, b, c, d):
            state = (state ^ _round(zero, lane)) * _P1 + _P4
    state += size
    while end - start >= 8:
        state = _turned(state ^ _round(zero, eight_bytes(data, start)), 27) * _P1 + _P4
        start += 8
    if end - start >= 4:
        lane = np.uint64(np.uint32(eight_bytes(data, start)))
        state = _turned(state ^ lane * _P1, 23) * _P2 + _P3
        start += 4
    for position in range(np.uint64(start), np.uint64(end)):
        state = _turned(state ^ np.uint64(data[position]) * _P5, 11) * _P1
    state = (state ^ state >> np.uint64(33)) * _P2
    state = (state ^ state >> np.uint64(29)) * _P3
    return state ^ state >> np.uint64(32)
