"""Thai, Lao, Khmer and Burmese, which cannot be split into words without a dictionary."""

import numpy as np
import pyarrow as pa

# The first two bytes of their characters in UTF-8, where each takes three bytes.
_UNSPLIT = np.zeros(1 << 16, bool)
_UNSPLIT[np.r_[0xE0B8:0xE0BC, 0xE180:0xE183, 0xE19E:0xE1A0]] = True


def unsplit_excess(words: pa.LargeStringArray) -> np.ndarray:
    """About each word's length: positive if it starts in one of these scripts, else negative."""
    if len(words) == 0:
        return np.zeros(0, np.int64)
    starts = np.frombuffer(words.buffers()[1], np.int64, len(words) + 1)
    data = np.frombuffer(words.buffers()[2], np.uint8)
    lead = data[starts[:-1]].astype(np.uint16)
    unsplit = _UNSPLIT[lead << 8 | data.take(starts[:-1] + 1, mode="clip")]
    lengths = np.diff(starts) // (1 + (lead >= 0xC0) + (lead >= 0xE0))
    return np.where(unsplit, lengths, -lengths)
