"""The parametric bootstrap: sample from a fitted model, fit again, and see how much varies."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from lnre_spark.errors import InputError
from lnre_spark.report import page
from lnre_spark.stats.frequency.arrays import Array
from lnre_spark.stats.frequency.limits import Seed, generator, normal_reach, whole_number
from lnre_spark.stats.models.fitting import Fit, NothingToFit
from lnre_spark.stats.models.partition import PartitionAdjusted

if TYPE_CHECKING:
    import pandas as pd

IntervalMethod = Literal["empirical", "normal", "mad"]

MOST_REPLICATES = 100_000
_FEWEST_FOR_QUANTILES = 39  # replicates whose range is a 95% interval


@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap:
    """Statistics of a fit (`estimates`) and of its `replicates`, one row each.

    `failed` counts the samples that left nothing to fit and were drawn again.
    """

    estimates: pd.Series
    replicates: pd.DataFrame
    failed: int

    def confint(self, level: float = 0.95, method: IntervalMethod = "empirical") -> pd.DataFrame:
        """A row per statistic: estimate, low and high.

        "empirical" takes the replicates' quantiles, "normal" their mean and standard deviation,
        and "mad" their median and, on each side, the median distance from it.
        """
        import pandas as pd

        normal_reach(level)
        if method not in _INTERVALS:
            raise InputError(f"unknown method {method!r}; choose from {', '.join(_INTERVALS)}")
        with np.errstate(invalid="ignore"):
            ends = [_INTERVALS[method](x, level) for x in self.replicates.to_numpy().T]
        frame = pd.DataFrame(ends, index=self.replicates.columns, columns=["low", "high"])
        return pd.concat([self.estimates.rename("estimate"), frame], axis=1)

    def __repr__(self) -> str:
        return f"Bootstrap({len(self.replicates)} replicates, {self.failed} failed)"

    def _repr_html_(self) -> str:
        count = len(self.replicates)
        intervals = self.confint(method="empirical" if count >= _FEWEST_FOR_QUANTILES else "normal")
        note = f"95% intervals from {count:,} samples; {self.failed} more could not be fitted."
        blocks = [page.table(intervals.rename_axis("").reset_index()), page.note(note)]
        return page.fragment("Bootstrap", blocks)


def bootstrap(
    result: Fit | PartitionAdjusted,
    replicates: int = 200,
    *,
    statistics: Callable[[Any], Mapping[str, float]] | None = None,
    seed: Seed = 0,
) -> Bootstrap:
    """Draw samples of the original size from a fitted model, and fit each as the original was.

    The intervals hold if the model does. For a model that fails its test they are too narrow.

    Parameters
    ----------
    statistics : callable, optional
        From a fit to named numbers, such as ``lambda fit: {"V": fit.model.EV(1e7)}``. By default
        the free parameters, S if it is finite, and X2. A fit's sample is its ``.spectrum``.
    """
    import pandas as pd

    replicates = whole_number(replicates, "replicates", least=2, most=MOST_REPLICATES)
    statistics, rng = statistics or _usual_statistics, generator(seed)
    rows: list[dict[str, float]] = []
    failed = 0
    while len(rows) < replicates:
        try:
            rows.append(dict(statistics(result.replicate(rng))))
        except NothingToFit as error:
            failed += 1
            if failed > replicates:
                raise NothingToFit(f"{failed} of {failed + len(rows)} samples: {error}") from error
    return Bootstrap(pd.Series(dict(statistics(result))), pd.DataFrame(rows, dtype=float), failed)


def _usual_statistics(result: Fit | PartitionAdjusted) -> dict[str, float]:
    if isinstance(result, PartitionAdjusted):
        return {"q": result.q} | (_usual_statistics(result.fit) if result.fit else {})
    free = {name: value for name, value in result.params.items() if name not in result.fixed}
    size = {"S": result.model.S} if np.isfinite(result.model.S) else {}
    return {**free, **size, "X2": result.goodness_of_fit.X2}


def _empirical(values: Array, level: float) -> tuple[float, float]:
    # A further replicate falls below the k-th smallest of n with chance k / (n + 1).
    k = int((len(values) + 1) * (1 - level) / 2 + 1e-9)
    if k < 1:
        raise InputError(
            f"{len(values)} replicates do not reach the ends of a {level:.1%} interval; "
            "draw more, or use method='normal'"
        )
    return tuple(np.sort(values)[[k - 1, -k]])


def _normal(values: Array, level: float) -> tuple[float, float]:
    reach = normal_reach(level) * values.std(ddof=1)
    return values.mean() - reach, values.mean() + reach


def _mad(values: Array, level: float) -> tuple[float, float]:
    first, median, third = np.percentile(values, [25, 50, 75])
    scale = normal_reach(level) / normal_reach(0.5)
    return median - scale * (median - first), median + scale * (third - median)


_INTERVALS = {"empirical": _empirical, "normal": _normal, "mad": _mad}
