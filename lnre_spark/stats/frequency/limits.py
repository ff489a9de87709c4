"""Limits on the numbers that users give, so that a slip is refused before it fills the memory."""

from __future__ import annotations

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lnre_spark.errors import InputError
from lnre_spark.stats.frequency.arrays import LARGEST_COUNT, MOST_VALUES, Array, checked

Seed = int | np.random.Generator

LARGEST_SIZE = 1e30  # tokens or types
MOST_SIZES = 100_000  # for which variances are computed, or samples drawn
MOST_CLASSES = 1_000_000  # of an expected spectrum
MOST_CURVE_CLASSES = 1_000  # that a growth curve follows, or a plot shows
MOST_TERMS = 200_000_000  # the sizes asked of a sample, times its classes or types
MOST_LISTED = 50_000_000  # types or tokens that are made one by one: about 2 GB meanwhile


def number(value: Any, name: str, *, least: int = 0, most: float = LARGEST_SIZE) -> float:
    """One number from `least` to `most`."""
    return _single(checked(value, name, least=least, most=most), name)


def whole_number(value: Any, name: str, *, least: int = 0, most: int = LARGEST_COUNT) -> int:
    """One whole number from `least` to `most`."""
    return _single(checked(value, name, least=least, most=most, whole=True), name)


def sample_sizes(n: ArrayLike, *, most_sizes: int = MOST_VALUES) -> Array:
    """Numbers of tokens, as floats."""
    sizes = checked(n, "the sample size", most=LARGEST_SIZE)
    require_at_most(sizes.size, most_sizes, "sample sizes")
    return sizes


def class_numbers(m: ArrayLike) -> Array:
    return checked(m, "m", least=1, whole=True)


def spectrum_classes(m_max: int) -> Array:
    """The classes 1 to `m_max` of an expected spectrum."""
    return np.arange(1, whole_number(m_max, "m_max", least=1, most=MOST_CLASSES) + 1)


def curve_classes(m_max: int, points: int) -> Array:
    """The classes 1 to `m_max`, as a column, of a curve with that many `points`."""
    m_max = whole_number(m_max, "m_max", most=MOST_CURVE_CLASSES)
    require_at_most(points * m_max, MOST_VALUES, "values (sizes times m_max)")
    return np.arange(1, m_max + 1)[:, None]


def normal_reach(level: float) -> float:
    """Standard deviations on either side that hold `level` of a normal distribution."""
    if not 0 < number(level, "the level") < 1:
        raise InputError(f"the level is {level}; give a share between 0 and 1, such as 0.95")
    return -NormalDist().inv_cdf((1 - float(level)) / 2)


def generator(seed: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError) as error:
        raise InputError(f"the seed is {seed!r}; give a whole number of at least 0") from error


def require_at_most(count: float, most: int, what: str) -> None:
    if count > most:
        raise InputError(f"that would take {count:,.0f} {what}; ask for at most {most:,}")


def result_shape(*arguments: Array) -> tuple[int, ...]:
    """The shape to which `arguments` broadcast, if it is within the limit."""
    shapes = [argument.shape for argument in arguments]
    try:
        shape = np.broadcast_shapes(*shapes)
    except ValueError as error:
        raise InputError(f"arrays of the shapes {shapes} do not pair up; reshape one") from error
    require_at_most(math.prod(shape), MOST_VALUES, "values")
    return shape


def piecewise(function: Callable[..., Array], *arguments: Array, at_once: int) -> Array:
    """An elementwise `function` whose working memory is bounded by taking a piece at a time."""
    shape = result_shape(*arguments)
    size = math.prod(shape)
    if size <= at_once:
        return function(*arguments)
    flat = [np.broadcast_to(argument, shape).ravel() for argument in arguments]
    pieces = [
        function(*(values[start : start + at_once] for values in flat))
        for start in range(0, size, at_once)
    ]
    return np.concatenate(pieces).reshape(shape)


def _single(values: Array, name: str) -> Any:
    if values.size != 1:
        raise InputError(f"{name} has {values.size:,} values; give one number")
    return values.item()
