"""Vocabulary growth curves, and zipfR's .vgc files."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import count, takewhile
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from lnre_spark.errors import InputError
from lnre_spark.files.paths import Location
from lnre_spark.report import page
from lnre_spark.report.plots import plot_growth
from lnre_spark.stats.frequency.arrays import MOST_VALUES, Array, ComparedByValue, checked, frozen
from lnre_spark.stats.frequency.limits import (
    LARGEST_SIZE,
    curve_classes,
    normal_reach,
    sample_sizes,
    whole_number,
)
from lnre_spark.stats.frequency.spectrum import Spectrum, token_sequence
from lnre_spark.stats.frequency.tables import read_table, write_table
from lnre_spark.stats.frequency.text_files import naming

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, init=False, eq=False, repr=False)
class GrowthCurve(ComparedByValue):
    """Types `V` after `N` tokens, observed or expected.

    Parameters
    ----------
    N, V : array_like
        Sample sizes and vocabulary sizes; neither decreases.
    Vm : array_like, optional
        One row for each of V1, V2, ...
    VV, VVm : array_like, optional
        The variances of `V` and of the rows of `Vm`.
    """

    N: Array
    V: Array
    counts: Array
    VV: Array | None
    variances: Array | None

    def __init__(
        self,
        N: ArrayLike,
        V: ArrayLike,
        Vm: ArrayLike = (),
        *,
        VV: ArrayLike | None = None,
        VVm: ArrayLike = (),
    ) -> None:
        N = frozen(checked(N, "N", most=LARGEST_SIZE))
        V = frozen(checked(V, "V", most=LARGEST_SIZE))
        if N.ndim != 1 or not len(N):
            raise InputError(f"N has shape {N.shape}; give a list of one or more sample sizes")
        for name, values in ("N", N), ("V", V):
            falls = np.flatnonzero(values[1:] < values[:-1] * (1 - 1e-9))
            if len(falls):
                raise InputError(f"{name} falls after {values[falls[0]]:,}; sort by sample size")
        counts, variances = _rows(Vm, "Vm", len(N)), _rows(VVm, "VVm", len(N))
        if len(variances) != (0 if VV is None else len(counts)):
            raise InputError("some variances are missing; give VV and one VVm per Vm, or none")
        vars(self).update(
            N=N,
            V=_rows(V, "V", len(N))[0],
            counts=counts,
            VV=None if VV is None else _rows(VV, "VV", len(N))[0],
            variances=None if VV is None else variances,
        )

    @classmethod
    def from_tokens(
        cls,
        tokens: Iterable[Hashable],
        *,
        steps: int = 200,
        step_size: int | None = None,
        m_max: int = 1,
    ) -> GrowthCurve:
        """The observed curve in text order, at `steps` points or every `step_size` tokens."""
        ids: dict[Hashable, int] = {}
        text = np.array([ids.setdefault(token, len(ids)) for token in token_sequence(tokens)], int)
        if step_size is None:
            steps = whole_number(steps, "steps", least=1, most=MOST_VALUES)
            sizes = np.unique((len(text) * np.arange(1, steps + 1) + steps - 1) // steps)
        else:
            step_size = whole_number(step_size, "step_size", least=1)
            sizes = np.append(np.arange(step_size, len(text), step_size), len(text))
        m_max = len(curve_classes(m_max, len(sizes)))
        positions, frequency = np.argsort(text, kind="stable"), np.bincount(text)
        first = np.cumsum(frequency) - frequency
        # A type has occurred more than k times once the text has passed its occurrence k + 1.
        more_than = np.array(
            [
                np.searchsorted(np.sort(positions[first[frequency > k] + k]), sizes)
                for k in range(m_max + 1)
            ]
        )
        return cls(sizes, more_than[0], -np.diff(more_than, axis=0))

    @classmethod
    def interpolated(
        cls, spectrum: Spectrum, sizes: ArrayLike | None = None, m_max: int = 1
    ) -> GrowthCurve:
        """The curve expected if the spectrum's tokens came in random order."""
        if sizes is None:
            sizes = np.linspace(0, float(spectrum.N), 201)[1:]
        n = sample_sizes(sizes).ravel()
        counts = spectrum.EVm(curve_classes(m_max, len(n)), n)
        return cls(n, spectrum.EV(n), counts)

    @classmethod
    def read(cls, path: Location, *, encoding: str = "utf-8") -> GrowthCurve:
        """Read a .vgc file, compressed or not, or a spreadsheet's CSV with columns N and V."""
        table = read_table(path, ["N", "V"], encoding)

        def numbered(prefix: str) -> list[Array]:
            names = takewhile(table.__contains__, (f"{prefix}{m}" for m in count(1)))
            return [table.numbers(name) for name in names]

        N, V, Vm, VVm = table.numbers("N"), table.numbers("V"), numbered("V"), numbered("VV")
        VV = table.numbers("VV") if "VV" in table else None
        with naming(path):
            return cls(N, V, Vm, VV=VV, VVm=VVm)

    def write(self, path: Location) -> None:
        """Write a .vgc file, compressed if the name ends in .gz, .bz2 or .xz."""
        write_table(self._columns(), path)

    @property
    def m_max(self) -> int:
        """The last class that the curve follows."""
        return len(self.counts)

    def Vm(self, m: int) -> Array:
        """Types seen `m` times, at each size."""
        m = whole_number(m, "m", least=1)
        if m > self.m_max:
            raise InputError(f"this curve has no V{m}; make it with m_max={m}")
        return self.counts[m - 1]

    def band(self, m: int | None = None, level: float = 0.95) -> tuple[Array, Array]:
        """The range that holds V, or Vm, in `level` of all random samples."""
        if self.VV is None or self.variances is None:
            raise InputError("this curve has no variances; take a model's growth_curve")
        mean, variance = self.V, self.VV
        if m is not None:
            mean, variance = self.Vm(m), self.variances[int(m) - 1]
        reach = normal_reach(level) * np.sqrt(variance)
        return np.maximum(mean - reach, 0), mean + reach

    def to_pandas(self) -> pd.DataFrame:
        """A row per size, with the columns of a .vgc file."""
        import pandas as pd

        return pd.DataFrame(self._columns())

    def _columns(self) -> dict[str, Array]:
        columns = {"N": self.N, "V": self.V} | ({} if self.VV is None else {"VV": self.VV})
        for m, counts in enumerate(self.counts, start=1):
            columns[f"V{m}"] = counts
            if self.variances is not None:
                columns[f"VV{m}"] = self.variances[m - 1]
        return columns

    def __repr__(self) -> str:
        return f"GrowthCurve({len(self.N)} sizes up to N={self.N[-1]:.15g}, V={self.V[-1]:.15g})"

    def _repr_html_(self) -> str:
        ax = plot_growth(self.N, self.V, band=None if self.VV is None else self.band(), label="V")
        for m in range(1, self.m_max + 1):
            plot_growth(self.N, self.Vm(m), label=f"V{m}", ax=ax, linewidth=1)
        rows = np.unique(np.linspace(0, len(self.N) - 1, 5).astype(int))
        blocks = [page.figure(ax, "Types against tokens"), page.table(self.to_pandas().iloc[rows])]
        return page.fragment("Growth curve", blocks)


def _rows(values: ArrayLike, name: str, width: int) -> Array:
    array = frozen(checked(values, name))
    if array.size and array.shape[-1] != width:
        raise InputError(f"{name} has {array.shape[-1]} values and N {width}; give one per size")
    return array.reshape(-1, width)
