"""Type-frequency lists."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from lnre_spark.errors import InputError
from lnre_spark.files.paths import Location
from lnre_spark.report import page
from lnre_spark.stats.frequency.arrays import Array, ComparedByValue, checked, frozen
from lnre_spark.stats.frequency.limits import Seed, number, whole_number
from lnre_spark.stats.frequency.list_files import read_tfl, read_wfreq, write_tfl, write_wfreq
from lnre_spark.stats.frequency.spectrum import Spectrum, token_sequence
from lnre_spark.stats.frequency.subsampling import nested_samples
from lnre_spark.stats.frequency.text_files import file_kind
from lnre_spark.stats.frequency.word_lists import write_vocabulary

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, init=False, eq=False, repr=False)
class FrequencyList(ComparedByValue):
    """Types with their frequencies: the most frequent first, ties in code point order.

    Parameters
    ----------
    frequencies : array_like
        Whole numbers. Types of frequency 0 are dropped.
    types : iterable of str, optional
        The types' names, each once.
    N, V : int, optional
        The whole sample's tokens and types, if the list is only a part of it.
    """

    frequencies: Array
    types: tuple[str, ...] | None
    N: int
    V: int

    def __init__(
        self,
        frequencies: ArrayLike,
        types: Iterable[str] | None = None,
        *,
        N: int | None = None,
        V: int | None = None,
    ) -> None:
        f = np.atleast_1d(checked(frequencies, "a frequency", whole=True))
        if types is not None:
            names = [str(name) for name in types]
            if len(names) != len(f):
                raise InputError(f"{len(names)} types have {len(f)} frequencies; give one each")
            if len(set(names)) < len(names):
                raise InputError(f"{Counter(names).most_common(1)[0][0]!r} is listed twice; add up")
            ranked = sorted(zip((-f).tolist(), names, strict=True))
            types = tuple(name for minus_frequency, name in ranked if minus_frequency != 0)
        f = frozen(np.sort(f[f > 0])[::-1])
        tokens = sum(f.tolist())
        N = tokens if N is None else whole_number(N, "N")
        V = len(f) if V is None else whole_number(V, "V")
        if not N - tokens >= V - len(f) >= 0:
            raise InputError(f"N = {N:,} and V = {V:,} are too small for this list; check them")
        vars(self).update(frequencies=f, types=types, N=N, V=V)

    @classmethod
    def from_tokens(cls, tokens: Iterable[str]) -> FrequencyList:
        """From a sequence of tokens, such as a list or a pandas Series."""
        return cls.from_counts(Counter(token_sequence(tokens)))

    @classmethod
    def from_counts(cls, counts: Mapping[str, int] | pd.Series) -> FrequencyList:
        """From a mapping of types to frequencies, or a Series such as ``value_counts()``."""
        return cls([count for _, count in counts.items()], counts.keys())

    @classmethod
    def from_spectrum(cls, spectrum: Spectrum) -> FrequencyList:
        """The list, without names, that has this spectrum."""
        return cls(spectrum.frequencies(), N=spectrum.N)

    @classmethod
    def read(cls, path: Location, *, encoding: str = "utf-8") -> FrequencyList:
        """Read a .wfreq file, a .tfl file or a CSV with columns f and type; compressed or not."""
        read = read_wfreq if file_kind(path) == "wfreq" else read_tfl
        return cls(*read(path, encoding))

    def write(self, path: Location) -> None:
        """Write .wfreq or .vocab if the name says so, else .tfl. N and V of a part are lost."""
        if file_kind(path) == "vocab":
            write_vocabulary(self._names("a .vocab file"), path)
        elif file_kind(path) == "wfreq":
            write_wfreq(self.frequencies, self._names("a .wfreq file"), path)
        else:
            write_tfl(self.frequencies, self.types, path)

    @property
    def complete(self) -> bool:
        """Whether every type is listed."""
        return len(self.frequencies) == self.V

    def spectrum(self) -> Spectrum:
        """The frequency spectrum."""
        return Spectrum.from_frequencies(self._whole("a spectrum"), N=self.N)

    def cut(self, f_min: int = 1, f_max: float = np.inf) -> FrequencyList:
        """The types with a frequency from `f_min` to `f_max`, with N and V kept."""
        kept = self.frequencies >= number(f_min, "f_min")
        if f_max != np.inf:
            kept &= self.frequencies <= number(f_max, "f_max")
        return self._part(kept)

    def top(self, size: int) -> FrequencyList:
        """The `size` most frequent types, with N and V kept."""
        return self._part(np.arange(len(self.frequencies)) < whole_number(size, "the size"))

    def merge(self, *others: FrequencyList) -> FrequencyList:
        """The list of the samples taken together."""
        total: Counter[str] = Counter()
        for part in (self, *others):
            counts = part._whole("merging").tolist()
            total.update(dict(zip(part._names("merging"), counts, strict=True)))
        return FrequencyList.from_counts(total)

    def sample(self, n: int, *, seed: Seed = 0) -> FrequencyList:
        """The list of `n` tokens drawn without replacement."""
        return self.samples(whole_number(n, "the sample size"), seed=seed)[0]

    def samples(self, sizes: ArrayLike, *, seed: Seed = 0) -> list[FrequencyList]:
        """A sample of each size; each lies within the larger ones."""
        drawn = nested_samples(self._whole("sampling"), sizes, seed)
        return [FrequencyList(frequencies, self.types) for frequencies in drawn]

    def to_pandas(self) -> pd.DataFrame:
        """A row per type, with the columns k (the rank), f and type."""
        import pandas as pd

        columns = {"k": np.arange(1, len(self.frequencies) + 1), "f": self.frequencies}
        return pd.DataFrame(columns if self.types is None else {**columns, "type": self.types})

    def _part(self, kept: Array) -> FrequencyList:
        types = None if self.types is None else compress(self.types, kept)
        return FrequencyList(self.frequencies[kept], types, N=self.N, V=self.V)

    def _whole(self, purpose: str) -> Array:
        if not self.complete:
            listed = len(self.frequencies)
            raise InputError(f"this list has {listed:,} of {self.V:,} types; {purpose} needs all")
        return self.frequencies

    def _names(self, purpose: str) -> tuple[str, ...]:
        if self.types is None:
            raise InputError(f"this list has frequencies only; {purpose} needs the types too")
        return self.types

    def __repr__(self) -> str:
        listed = "" if self.complete else f", listed={len(self.frequencies)}"
        return f"FrequencyList(N={self.N}, V={self.V}{listed})"

    def _repr_html_(self) -> str:
        rows = page.first_rows(self.top(page.SHOWN_ROWS).to_pandas(), len(self.frequencies))
        facts = page.facts({"tokens": self.N, "types": self.V})
        return page.fragment("Frequency list", [facts, *rows])
