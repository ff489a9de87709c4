"""What all LNRE models share: expectations, variances and distributions."""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from numbers import Real
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln

from lnre_spark.errors import InputError
from lnre_spark.report import page
from lnre_spark.stats.frequency.arrays import Array, Values, checked, plain
from lnre_spark.stats.frequency.growth_curve import GrowthCurve
from lnre_spark.stats.frequency.limits import (
    MOST_LISTED,
    MOST_SIZES,
    Seed,
    class_numbers,
    curve_classes,
    generator,
    number,
    piecewise,
    require_at_most,
    sample_sizes,
    spectrum_classes,
    whole_number,
)
from lnre_spark.stats.frequency.spectrum import Spectrum
from lnre_spark.stats.models.sampling import Population
from lnre_spark.stats.models.tabulated import Tabulated

_VALUES_AT_ONCE = 4096  # each may be an integral over a thousand points


class Coordinate(NamedTuple):
    """An axis of the space in which a fit searches. It decides the parameter of its name."""

    name: str
    low: float
    high: float
    step: float  # the length of the search's first step
    starts: tuple[float, ...]  # the values on the grid of starting points


@dataclass(frozen=True)
class Model(ABC):
    r"""A population of types, given by the density :math:`g(\pi)` of their probabilities.

    Methods take numbers or arrays, which broadcast. Sample sizes `n` are in tokens.
    """

    name: ClassVar[str]  # as `fit` takes it
    title: ClassVar[str]  # as reports show it
    ranges: ClassVar[Mapping[str, tuple[float, float]]]  # open intervals
    coordinates: ClassVar[tuple[Coordinate, ...]]  # the last sets the vocabulary's scale

    def __post_init__(self) -> None:
        self.check(self.params)
        vars(self).update({name: float(value) for name, value in self.params.items()})

    @classmethod
    def check(cls, params: Mapping[str, float]) -> None:
        """Refuse parameters that the model lacks, or that are out of range."""
        for name, value in params.items():
            if name not in cls.ranges:
                raise InputError(f"{cls.title} has no {name!r}; use {', '.join(cls.ranges)}")
            low, high = cls.ranges[name]
            if not isinstance(value, Real) or not low < value < min(high, sys.float_info.max):
                raise InputError(
                    f"{name} is {value!r}; {cls.title} needs {low:g} < {name} < {high:g}"
                )

    @classmethod
    def batch(cls, params: Mapping[str, Values]) -> Self:
        """Many models in one, with arrays as parameters and no checks, for `moments`."""
        model = object.__new__(cls)
        vars(model).update(params)
        return model

    @classmethod
    @abstractmethod
    def params_at(cls, x: Array, n: float, fixed: Mapping[str, float]) -> dict[str, Values]:
        """The parameters at coordinates `x[0]`, `x[1]`, ... for a sample of `n` tokens."""

    @property
    def params(self) -> dict[str, float]:
        """The parameters by name."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    @abstractmethod
    def S(self) -> Values:
        r"""Types in the population, :math:`\int g(\pi)\,d\pi`."""

    @property
    @abstractmethod
    def repeat_rate(self) -> float:
        r"""The chance that two tokens are of one type, :math:`\int \pi^2 g(\pi)\,d\pi`."""

    @abstractmethod
    def _EV(self, n: Values) -> Array: ...

    @abstractmethod
    def _EVm(self, m: Values, n: Values) -> Array: ...

    @abstractmethod
    def log_density(self, log_p: Array) -> Array:
        r""":math:`\ln(\pi g(\pi))` at :math:`\ln\pi`, within `log_support`."""

    @abstractmethod
    def log_support(self, m: float = 1) -> tuple[float, float]:
        r"""The range of :math:`\ln\pi` outside which :math:`\pi^m g` is 0 or negligible."""

    def moments(self, m: Array, n: Values) -> tuple[Array, Array]:
        """EV and EVm without checks, for positive `n`."""
        return self._EV(n), self._EVm(m, n)

    def EV(self, n: ArrayLike) -> Values:
        r"""Expected types: :math:`E[V(n)] = \int (1 - e^{-n\pi})\, g(\pi)\, d\pi`."""
        n = sample_sizes(n)
        types = piecewise(self._EV, np.where(n > 0, n, 1), at_once=_VALUES_AT_ONCE)
        return plain(np.where(n > 0, types, 0.0))

    def EVm(self, m: ArrayLike, n: ArrayLike) -> Values:
        r"""Expected types seen `m` times: :math:`\int \frac{(n\pi)^m}{m!} e^{-n\pi} g\, d\pi`."""
        return plain(self._types_in_class(class_numbers(m), sample_sizes(n)))

    def VV(self, n: ArrayLike) -> Values:
        r"""Variance of V: :math:`E[V(2n)] - E[V(n)] = \sum_m 2^{-m} E[V_m(2n)]`."""
        m = np.arange(1, 65)  # the sum keeps its digits where the vocabulary is exhausted
        n = sample_sizes(n, most_sizes=MOST_SIZES)
        return plain(self._types_in_class(m, 2 * n[..., None]) @ 0.5**m)

    def VVm(self, m: ArrayLike, n: ArrayLike) -> Values:
        r"""Variance of Vm: :math:`E[V_m(n)] - \binom{2m}{m} 4^{-m} E[V_{2m}(2n)]`."""
        m, n = class_numbers(m).astype(float), sample_sizes(n)
        once, twice = self._types_in_class(m, n), self._types_in_class(2 * m, 2 * n)
        return plain(np.maximum(once - split_chance(m, m) * twice, 0))

    def unseen_mass(self, n: ArrayLike) -> Values:
        r"""The chance that the token after the first `n` is new: :math:`E[V_1(n)] / n`."""
        n = sample_sizes(n)
        return plain(np.where(n > 0, self.EVm(1, n) / np.where(n > 0, n, 1), 1.0))

    def spectrum(self, n: float, m_max: int = 100) -> Spectrum:
        """The expected spectrum of `n` tokens up to class `m_max`, with variances."""
        m, n = spectrum_classes(m_max), number(n, "the sample size")
        return Spectrum(m, self.EVm(m, n), N=n, V=self.EV(n), VVm=self.VVm(m, n), VV=self.VV(n))

    def growth_curve(self, sizes: ArrayLike, m_max: int = 1) -> GrowthCurve:
        """Expected V and V1 to V`m_max` at ascending `sizes`, with variances."""
        n = sample_sizes(sizes, most_sizes=MOST_SIZES).ravel()
        m = curve_classes(m_max, len(n))
        return GrowthCurve(n, self.EV(n), self.EVm(m, n), VV=self.VV(n), VVm=self.VVm(m, n))

    def sample(self, n: int, *, seed: Seed = 0) -> Spectrum:
        """The spectrum of `n` random tokens. The time grows with the types, not with `n`."""
        n = whole_number(n, "the sample size")
        require_at_most(self.EV(n), MOST_LISTED, "types")
        return Spectrum.from_frequencies(self._population.frequencies(n, generator(seed)))

    def sample_tokens(self, n: int, *, seed: Seed = 0) -> Array:
        """`n` random tokens, each given as its type's rank in the population."""
        n = whole_number(n, "the sample size", most=MOST_LISTED)
        return self._population.tokens(n, generator(seed))

    def type_density(self, p: ArrayLike, *, log10: bool = False) -> Values:
        r""":math:`g(\pi)` at probability `p`; with `log10`, types per decade of probability."""
        p, (low, high) = checked(p, "the probability"), self.log_support()
        x = log_or_least(p)
        log_density = self.log_density(np.clip(x, low, high))
        density = np.log(10) * np.exp(log_density) if log10 else np.exp(log_density - x)
        return plain(np.where((x >= low) & (x <= high), density, 0))

    def token_density(self, p: ArrayLike, *, log10: bool = False) -> Values:
        r""":math:`\pi g(\pi)`, the density of a random token's probability."""
        return plain(checked(p, "the probability") * self.type_density(p, log10=log10))

    def types_above(self, p: ArrayLike) -> Values:
        """The number of types with a probability above `p`."""
        return plain(self._types_above(checked(p, "the probability")))

    def mass_below(self, p: ArrayLike) -> Values:
        """The share of the tokens whose type has a probability below `p`."""
        return plain(self._mass_below(checked(p, "the probability")))

    def probability_at_rank(self, rank: ArrayLike) -> Values:
        """The inverse of `types_above`: Zipf's ranking. Ranks beyond S count as S."""
        return plain(self._probability_at_rank(np.minimum(checked(rank, "the rank"), self.S)))

    def probability_at_mass(self, share: ArrayLike) -> Values:
        """The inverse of `mass_below`."""
        return plain(self._probability_at_mass(checked_share(share)))

    def _types_in_class(self, m: Array, n: Array) -> Array:
        types = piecewise(self._EVm, m, np.where(n > 0, n, 1), at_once=_VALUES_AT_ONCE)
        return np.where(n > 0, types, 0.0)

    def _types_above(self, p: Array) -> Array:
        return self.S * self._types_from_top.share_below(-log_or_least(p))

    def _mass_below(self, p: Array) -> Array:
        return self._mass.share_below(log_or_least(p))

    def _probability_at_rank(self, rank: Array) -> Array:
        return np.exp(-self._types_from_top.quantile(rank / self.S))

    def _probability_at_mass(self, share: Array) -> Array:
        return np.exp(self._mass.quantile(share))

    @cached_property
    def _types_from_top(self) -> Tabulated:
        low, high = self.log_support()
        return Tabulated(lambda x: self.log_density(-x), -high, -low)

    @cached_property
    def _mass(self) -> Tabulated:
        return Tabulated(lambda x: self.log_density(x) + x, *self.log_support())

    @cached_property
    def _population(self) -> Population:
        return Population(self.S, lambda rank: self.mass_below(self.probability_at_rank(rank)))

    def __getstate__(self) -> dict[str, float]:
        return self.params  # without the cached tables

    def _repr_html_(self) -> str:
        import pandas as pd

        n = 10 ** np.arange(3, 10)
        growth = pd.DataFrame({"tokens": n, "types": self.EV(n), "hapaxes": self.EVm(1, n)})
        facts = page.facts({**self.params, "S": self.S})
        return page.fragment(f"{self.title} model", [facts, page.table(growth)])


def split_chance(m: Values, k: Values) -> Array:
    r""":math:`\binom{m+k}{m} 2^{-m-k}`: that m + k tokens fall m and k into a sample's halves."""
    return np.exp(-np.log1p(m + k) - betaln(m + 1, k + 1) - (m + k) * np.log(2))


def log_or_least(p: Array) -> Array:
    """The logarithm, with 0 taken as the smallest positive float."""
    return np.log(np.maximum(p, np.finfo(float).tiny))


def checked_share(share: ArrayLike) -> Array:
    share = checked(share, "the share")
    if (share > 1).any():
        raise InputError(f"the share is {share.max():g}; give a number from 0 to 1, such as 0.95")
    return share
