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
Z95 = NormalDist().inv_cdf(0.975)


def checked(values: ArrayLike, name: str, *, least: int = 0, whole: bool = False) -> Array:
    """`values` as a numeric array, if all are finite, at least `least` and, on request, whole."""
    array = np.asarray(values)
    if array.dtype.kind not in "iuf":
        try:
            array = array.astype(float)
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} must be numbers ({error}); check the input") from error
    good = (array >= least) & (array < np.inf)
    if whole:
        good &= (array == np.floor(array)) & (array <= LARGEST_COUNT)
    if not good.all():
        kind = "a whole number" if whole else "a finite number"
        raise InputError(f"{name} is {array[~good].flat[0]}; give {kind} of at least {least}")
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


def normal_reach(level: float) -> float:
    """Standard deviations on either side that hold `level` of a normal distribution."""
    if not 0 < level < 1:
        raise InputError(f"the level is {level}; give a share between 0 and 1, such as 0.95")
    return NormalDist().inv_cdf((1 + level) / 2)


class ComparedByValue:
    """Equality for frozen dataclasses that hold arrays."""

    def _value(self: Any) -> tuple[Any, ...]:
        values = (getattr(self, field.name) for field in fields(self))
        return tuple(tuple(v.ravel().tolist()) if isinstance(v, np.ndarray) else v for v in values)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._value() == other._value()

    def __hash__(self) -> int:
        return hash(self._value())
