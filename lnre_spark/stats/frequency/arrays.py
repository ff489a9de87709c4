"""Checked, read-only arrays of counts and sample sizes."""

from __future__ import annotations

from dataclasses import fields
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lnre_spark.errors import InputError

Array = NDArray[Any]
Values = Any  # a number where numbers were given, else an array of the arguments' shape

LARGEST_COUNT = 2**62
MOST_VALUES = 10_000_000  # that one call computes
Z95 = NormalDist().inv_cdf(0.975)


def checked(
    values: ArrayLike, name: str, *, least: int = 0, most: float = np.inf, whole: bool = False
) -> Array:
    """`values` as an array of finite numbers from `least` to `most`; on request, whole ones."""
    if isinstance(values, range) and values[MOST_VALUES:]:  # short to type, but long as an array
        raise InputError(f"{name} is {values}; give at most {MOST_VALUES:,} values")
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "iuf":
            array = array.astype(float)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be numbers ({error}); check the input") from error
    kind, good = "a finite number", (array >= least) & (array < np.inf)
    if whole:
        kind, most = "a whole number", min(most, LARGEST_COUNT)
        good &= array == np.floor(array)
    if not good.all():
        raise InputError(f"{name} is {array[~good].flat[0]}; give {kind} of at least {least}")
    if (array > most).any():
        raise InputError(f"{name} is {array.max()}; give {kind} of at most {most:,}")
    return array.astype(np.int64 if whole else float)


def frozen(values: ArrayLike) -> Array:
    """A read-only copy: 64-bit integers if all values are whole, else floats."""
    array = np.array(values, ndmin=1)
    whole = np.all((array == np.floor(array)) & (np.abs(array) <= LARGEST_COUNT))
    array = array.astype(np.int64 if whole else float)
    array.flags.writeable = False
    return array


def plain(array: ArrayLike) -> Values:
    """A Python number for an array without dimensions, else the array."""
    array = np.asarray(array)
    return array.item() if array.ndim == 0 else array


class ComparedByValue:
    """Equality for frozen dataclasses that hold arrays."""

    def _value(self: Any) -> tuple[Any, ...]:
        values = (getattr(self, field.name) for field in fields(self))
        return tuple(tuple(v.ravel().tolist()) if isinstance(v, np.ndarray) else v for v in values)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._value() == other._value()

    def __hash__(self) -> int:
        return hash(self._value())
