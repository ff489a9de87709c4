"""The limit on the size of a word list, which one task puts in order and the driver holds."""

from numbers import Real

import pyarrow as pa

from lnre_spark.corpus.ngrams import Vocabulary, as_vocabulary
from lnre_spark.errors import InputError

MAX_SIZE = 10_000_000


def checked_size(size: float | None) -> int | None:
    if size is None:
        return None
    if not (isinstance(size, Real) and 1 <= size <= MAX_SIZE and size == int(size)):
        raise InputError(f"--size {size} is not a whole number from 1 to {MAX_SIZE:,}")
    return int(size)


def checked_list(words: Vocabulary | None, option: str, encoding: str) -> pa.Array | None:
    listed = as_vocabulary(words, encoding)
    if listed is not None and len(listed) > MAX_SIZE:
        raise InputError(f"{option} holds {len(listed):,} words; keep at most {MAX_SIZE:,}")
    return listed
