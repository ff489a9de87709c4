"""What a word's frequency says about its probability, with a model as the prior."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from lnre_spark.errors import InputError
from lnre_spark.report import page
from lnre_spark.report.plots import plot_density
from lnre_spark.stats.frequency.arrays import Array, Values, checked, plain
from lnre_spark.stats.frequency.limits import number, whole_number
from lnre_spark.stats.models.base import Model, checked_share, log_or_least
from lnre_spark.stats.models.fitting import Fit
from lnre_spark.stats.models.tabulated import Tabulated

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Posterior:
    r"""The probability :math:`\pi` of a type that occurs `m` times in `n` tokens.

    .. math:: f(\pi \mid m) = \frac{(n\pi)^m}{m!} e^{-n\pi} \, g(\pi) \big/ E[V_m(n)]
    """

    model: Model
    m: int
    n: float

    def __post_init__(self) -> None:
        whole_number(self.m, "m", least=1)
        number(self.n, "the sample size", least=1)
        highest = self.n * np.exp(self.model.log_support()[1])
        beyond_the_model = self.m > highest + 5 * np.sqrt(highest) + 5
        if self.model.EVm(self.m, self.n) < 1e-300 or beyond_the_model:
            raise InputError(
                f"this {self.model.title} model allows for no type with {self.m:,} of "
                f"{self.n:,.0f} tokens; use m / n, or the lognormal model"
            )

    @property
    def mean(self) -> float:
        r"""Good and Turing's estimate, :math:`(m + 1) E[V_{m+1}] / (n E[V_m])`."""
        return adjusted_frequency(self.model, self.m, self.n) / self.n

    def density(self, p: ArrayLike, *, log10: bool = False) -> Values:
        """The density at probability `p`; with `log10`, per decade of probability."""
        likelihood = np.exp(self._log_likelihood(log_or_least(checked(p, "the probability"))))
        prior = self.model.type_density(p, log10=log10)
        return plain(likelihood * prior / self.model.EVm(self.m, self.n))

    def cdf(self, p: ArrayLike) -> Values:
        """The chance that the probability is below `p`."""
        return plain(self._table.share_below(log_or_least(checked(p, "the probability"))))

    def quantile(self, share: ArrayLike) -> Values:
        """The inverse of `cdf`."""
        return plain(np.exp(self._table.quantile(checked_share(share))))

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """The credible interval with equal tails."""
        tail = (1 - checked_share(level)) / 2
        return self.quantile(tail), self.quantile(1 - tail)

    def _log_likelihood(self, log_p: Array) -> Array:
        return self.m * (np.log(self.n) + log_p) - self.n * np.exp(log_p) - gammaln(self.m + 1)

    @cached_property
    def _table(self) -> Tabulated:
        return Tabulated(self._log_joint, *self.model.log_support(self.m))

    def _log_joint(self, log_p: Array) -> Array:
        return self._log_likelihood(log_p) + self.model.log_density(log_p)

    def _repr_html_(self) -> str:
        low, high = self.interval()
        p = np.geomspace(*self.interval(0.999), 300)
        ax = plot_density(p, self.density(p, log10=True), quantity="density per decade")
        facts = {"m / n": self.m / self.n, "mean": self.mean, "2.5%": low, "97.5%": high}
        title = f"Probability of a type with {self.m:,} of {self.n:,.0f} tokens"
        return page.fragment(title, [page.facts(facts), page.figure(ax, "Posterior density")])


def adjusted_frequency(model: Model, m: Values, n: float) -> Values:
    return (m + 1) * model.EVm(m + 1, n) / model.EVm(m, n)


def good_turing(result: Fit) -> pd.DataFrame:
    r"""Good-Turing estimates for the classes of a fit's spectrum, smoothed by its model.

    .. math:: m^* = (m + 1) \, E[V_{m+1}] / E[V_m]

    for the classes that the model was fitted to. It says little about more frequent types, so
    they all lose what the last of those classes loses. Probabilities are then scaled to leave
    the unseen mass :math:`E[V_1] / N`.

    Returns
    -------
    DataFrame
        m, Vm, adjusted (m*), probability (of one type) and mass (of the class). The first row,
        m = 0, has only the mass, as the number of unseen types is rarely known.
    """
    import pandas as pd

    spectrum, model = result.spectrum, result.model
    spectrum.require_complete("a Good-Turing table")
    smoothed = np.minimum(spectrum.m, result.m_max)
    adjusted = spectrum.m - smoothed + adjusted_frequency(model, smoothed, spectrum.N)
    unseen = model.unseen_mass(spectrum.N)
    seen = 1 - spectrum.echoes / spectrum.N - unseen
    probability = adjusted * seen / (adjusted @ spectrum.counts)
    return pd.DataFrame(
        {
            "m": np.append(0, spectrum.m),
            "Vm": np.append(np.nan, spectrum.counts),
            "adjusted": np.append(np.nan, adjusted),
            "probability": np.append(np.nan, probability),
            "mass": np.append(unseen, probability * spectrum.counts),
        }
    )
