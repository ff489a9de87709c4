"""A cache of recent chunks and their word ids, which spares most chunks all other work."""

import numpy as np

from lnre_spark.text.compiled import inlined
from lnre_spark.text.intrinsics import eight_bytes, either

NO_WORD, DROPPED, UNKNOWN = -1, -2, -3  # in place of an id

# An entry is a chunk's bytes in three numbers, then its id and length in one. A row has two
# entries, the newer one first.
_ENTRY, _ROW = 4, 8
_ROW_BITS = 17
_LONGEST = 24
_HALF = np.uint64(32)
_MIXERS = tuple(map(np.uint64, (0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93)))
_KEY_MASKS = np.array(
    [[0xFF] * size + [0] * (32 - size) for size in range(_LONGEST + 2)], np.uint8
).view(np.uint64)

ChunkKey = tuple[np.uint64, np.uint64, np.uint64, np.uint64]


def new_cache() -> np.ndarray:
    """An empty cache, aligned so that each row is one of the processor's cache lines."""
    flat = np.zeros(_ROW * (1 << _ROW_BITS) + _ROW, np.uint64)
    return flat[-flat.ctypes.data % 64 // 8 :]


@inlined
def key_of(data: np.ndarray, start: int, size: int) -> ChunkKey:
    length = np.uint64(min(size, _LONGEST + 1))
    first = eight_bytes(data, start) & _KEY_MASKS[length, 0]
    second = eight_bytes(data, start + 8) & _KEY_MASKS[length, 1]
    third = eight_bytes(data, start + 16) & _KEY_MASKS[length, 2]
    return first, second, third, length + np.uint64(1)


@inlined
def row_of(key: ChunkKey) -> np.uint64:
    mixed = key[0] * _MIXERS[0] + key[1] * _MIXERS[1] + key[2] * _MIXERS[2]
    return mixed >> np.uint64(64 - _ROW_BITS) << np.uint64(3)


@inlined
def recall(cache: np.ndarray, key: ChunkKey) -> int:
    """Without a jump, so that the processor waits for many rows at once."""
    row = row_of(key)
    older = _if_held(cache, row + np.uint64(_ENTRY), key, np.int64(UNKNOWN << 32))
    return _if_held(cache, row, key, older) >> 32


@inlined
def _if_held(cache: np.ndarray, entry: np.uint64, key: ChunkKey, otherwise: int) -> int:
    last = cache[entry + np.uint64(3)]  # compared too, or the compiler would jump around this load
    differences = cache[entry] ^ key[0] | cache[entry + np.uint64(1)] ^ key[1]
    differences |= cache[entry + np.uint64(2)] ^ key[2] | (last ^ key[3]) << _HALF
    return either(differences == 0, np.int64(last), otherwise)


@inlined
def remember(cache: np.ndarray, key: ChunkKey, size: int, word: int) -> None:
    if size <= _LONGEST:
        row = row_of(key)
        for place in range(_ENTRY):
            cache[row + np.uint64(_ENTRY + place)] = cache[row + np.uint64(place)]
        cache[row], cache[row + np.uint64(1)], cache[row + np.uint64(2)] = key[:3]
        cache[row + np.uint64(3)] = np.uint64(word) << _HALF | key[3]
