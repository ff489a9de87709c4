"""The limit on the size of a word list, which one task puts in order and the driver holds."""

from numbers import Real

from lnre_spark.errors import InputError

MAX_SIZE = 10_000_000


def checked_size(size: float | None) -> int | None:
    if size is None:
        return None
    if not (isinstance(size, Real) and 1 <= size <= MAX_SIZE and size == int(size)):
        raise InputError(f"--size {size} is not a whole number from 1 to {MAX_SIZE:,}")
    return int(size)
