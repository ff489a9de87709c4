"""Thai, Lao, Khmer and Burmese, which cannot be split into words without a dictionary."""

import numpy as np
import pyarrow as pa

from lnre_spark.text.compiled import kernel
from lnre_spark.text.strings import spelling


def unsplit_excess(words: pa.LargeStringArray) -> np.ndarray:
    """About each word's length: positive if it starts in one of these scripts, else negative."""
    return _excess(*spelling(words))


@kernel
def _excess(starts: np.ndarray, data: np.ndarray) -> np.ndarray:
    excess = np.empty(len(starts) - 1, np.int64)
    for word in range(len(excess)):
        size, lead = starts[word + 1] - starts[word], np.int64(data[starts[word]])
        length = size if lead < 0xC0 else size // 2 if lead < 0xE0 else size // 3
        lead = lead << 8 | data[starts[word] + 1]  # the first two of their three bytes in UTF-8
        unsplit = 0xE0B8 <= lead < 0xE0BC or 0xE180 <= lead < 0xE183 or 0xE19E <= lead < 0xE1A0
        excess[word] = length if unsplit else -length
    return excess
