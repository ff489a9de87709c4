"""Code points in valid UTF-8, for use inside kernels."""

import numpy as np

from lnre_spark.text.compiled import inlined


@inlined
def read_character(data: np.ndarray, position: int) -> tuple[int, int]:
    """The code point at `position`, and the position after it."""
    code = np.int64(data[position])
    size = 1
    if code >= 0x80:
        size = 2 if code < 0xE0 else 3 if code < 0xF0 else 4
        code &= 0x7F >> size
        for offset in range(1, size):
            code = code << 6 | data[position + offset] & 0x3F
    return code, position + size  # type: ignore[return-value]


@inlined
def previous_character(data: np.ndarray, position: int) -> int:
    """Where the character before `position` starts."""
    position -= 1
    while data[position] & 0xC0 == 0x80:
        position -= 1
    return position


@inlined
def write_character(data: np.ndarray, position: int, code: int) -> int:
    """Write `code` at `position` and return the position after it."""
    size = 1
    if code >= 0x80:
        size = 2 + (code >= 0x800) + (code >= 0x10000)
        for offset in range(size - 1, 0, -1):
            data[position + offset] = 0x80 | code & 0x3F
            code >>= 6
        code |= 0xF00 >> size & 0xFF
    data[position] = code
    return position + size
