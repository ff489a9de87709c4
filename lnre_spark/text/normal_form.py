"""One spelling for text that is only drawn differently: plain characters, in NFC."""

import unicodedata

import numba
import numpy as np

from lnre_spark.text.characters import (
    COMBINING_SHIFT,
    DISTANCE_SHIFT,
    HEBREW,
    MARK,
    RESPELT,
    SHAPED,
    SHAPER,
    UNSTABLE,
)
from lnre_spark.text.compiled import inlined, lean_kernel, python_kernel
from lnre_spark.text.utf8 import read_character, write_character

NORMAL_GROWTH = 3  # the most bytes that one can become
_APOSTROPHE, _QUOTATION_MARK, _GERESH, _GERSHAYIM = 0x27, 0x22, 0x05F3, 0x05F4


def normalised(text: str, characters: np.ndarray) -> str:
    data = np.frombuffer(bytearray(text.encode()), np.uint8)
    store = np.empty(NORMAL_GROWTH * len(data), np.uint8)
    return store[: normalise(data, 0, len(data), characters, store, 0)].tobytes().decode()


def lowered(text: str) -> str:
    return unicodedata.normalize("NFC", text.replace("\u0130", "i").lower())


@inlined
def is_normal(data: np.ndarray, position: int, end: int, characters: np.ndarray) -> bool:
    """True only where normalising would change nothing."""
    return _is_free_of(data, position, end, characters, UNSTABLE | RESPELT | SHAPER | HEBREW)


@inlined
def _is_free_of(
    data: np.ndarray, position: int, end: int, characters: np.ndarray, flags: int
) -> bool:
    """Unicode's quick check: no character has one of `flags`, and the marks are in order."""
    free = True
    class_before = 0
    while position < end:
        code, position = read_character(data, position)
        combining = characters[code] >> COMBINING_SHIFT & 0xFF
        if characters[code] & flags or 0 < combining < class_before:
            free = False
        class_before = combining
    return free


@lean_kernel
def normalise(
    data: np.ndarray, position: int, end: int, characters: np.ndarray, store: np.ndarray, start: int
) -> int:
    """Write the normal form of `data[position:end]` at `store[start]`; return where it ends."""
    written, before = start, 0
    while position < end:
        code, position = read_character(data, position)
        if characters[code] & RESPELT:
            plain = code + (characters[code] >> DISTANCE_SHIFT)
            while characters[plain]:
                written, before = _append(store, written, characters[plain], before, characters)
                plain += 1
        elif before & SHAPED or not characters[code] & SHAPER:
            written, before = _append(store, written, code, before, characters)
    if not _is_free_of(store, start, written, characters, UNSTABLE):
        written = rewrite(store, start, written, False)
    return written


@inlined
def _append(
    store: np.ndarray, position: int, code: int, before: int, characters: np.ndarray
) -> tuple[int, int]:
    """Write a character. `before`, in and out, holds the flags of the last that is no mark."""
    if before & HEBREW and code == _APOSTROPHE:
        code = _GERESH
    elif before & HEBREW and code == _QUOTATION_MARK:
        code = _GERSHAYIM
    if not characters[code] & MARK:
        before = characters[code]
    return write_character(store, position, code), before


@python_kernel
def rewrite(store: np.ndarray, start: int, end: int, lower: bool) -> int:
    """Have Python put some bytes into NFC, and perhaps lower case; return where they now end."""
    with numba.objmode(written="int64"):
        written = _rewrite_in_python(store, start, end, lower)
    return written


def _rewrite_in_python(store: np.ndarray, start: int, end: int, lower: bool) -> int:
    text = store[start:end].tobytes().decode()
    spelt = (lowered(text) if lower else unicodedata.normalize("NFC", text)).encode()
    store.data[start : start + len(spelt)] = spelt
    return start + len(spelt)
