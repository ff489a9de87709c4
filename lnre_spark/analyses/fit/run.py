"""Fit models to a saved spectrum or frequency list."""

from __future__ import annotations

import os
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from lnre_spark.analyses.fit.settings import Settings
from lnre_spark.engine.failures import plain_errors
from lnre_spark.errors import InputError
from lnre_spark.files.paths import Location
from lnre_spark.files.secrets import without_secrets
from lnre_spark.settings.functions import from_file
from lnre_spark.stats.frequency.frequency_list import FrequencyList
from lnre_spark.stats.frequency.spectrum import Spectrum
from lnre_spark.stats.frequency.text_files import file_kind
from lnre_spark.stats.models.families import FAMILIES, family_named
from lnre_spark.stats.models.fitting import Fit, NothingToFit, fit
from lnre_spark.stats.models.population_size import PopulationSize, population_size


@dataclass(frozen=True, eq=False, repr=False)
class FileFits:
    """The `fits` to one file, best first, with their `populations`; or the `reason` for none."""

    file: str
    spectrum: Spectrum
    sizes: tuple[float, ...]
    fits: tuple[Fit, ...] = ()
    populations: tuple[PopulationSize, ...] = ()
    reason: str | None = None

    def records(self) -> list[dict[str, Any]]:
        """A record per model, fit for strict JSON: what is infinite or undetermined is None."""
        sample = {"file": self.file, "N": self.spectrum.N, "V": self.spectrum.V}
        if self.reason:
            return [{**sample, "model": None, "status": "nothing to fit", "reason": self.reason}]
        return [
            {
                **sample,
                "model": result.model.name,
                "params": result.params,
                "status": result.status,
                "at_bound": result.at_bound,
                "goodness_of_fit": asdict(result.goodness_of_fit),
                "S": size.estimate if size.determined else None,
                "S_low": size.low if np.isfinite(size.low) else None,
                "S_high": size.high if size.determined else None,
                "expected": [{"tokens": n, "types": result.model.EV(n)} for n in self.sizes],
            }
            for result, size in zip(self.fits, self.populations, strict=True)
        ]

    def __repr__(self) -> str:
        spectrum = self.spectrum
        lines = [
            f"{self.file}: {spectrum.N:,.0f} tokens, {spectrum.V:,.0f} types, "
            f"{spectrum.Vm(1):,.0f} hapaxes"
        ]
        for result, size in zip(self.fits, self.populations, strict=True):
            test = result.goodness_of_fit
            params = ", ".join(f"{name} = {value:.4g}" for name, value in result.params.items())
            ahead = "; ".join(f"{result.model.EV(n):,.0f} in {n:,.0f} tokens" for n in self.sizes)
            lines += [
                f"  {result.model.title:<10} {params}; {result.verdict}",
                f"    test        X2 = {test.X2:,.2f}, df = {test.df}, p = {test.p:.3g}",
                f"    types       {ahead}",
                f"    population  {size}",
            ]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        from lnre_spark.report import page

        return "".join(result._repr_html_() for result in self.fits) or page.paragraph(
            f"{self.file}: {self.reason}"
        )


@from_file(Settings)
@plain_errors()
def fit_file(file: Location, settings: Settings) -> FileFits:
    """Fit one model, several, or by default all that have the `fixed` parameters."""
    held, encoding = dict(settings.fixed), settings.encoding
    names = settings.model
    names = names or [name for name, each in FAMILIES.items() if held.keys() <= each.ranges.keys()]
    if not names:
        raise InputError(f"no model has {' and '.join(held)}; name one with --model to see its own")
    for name in names:  # or a name such as m_max would be taken for an option of `fit`
        family_named(name).check(held)
    if file_kind(file) in ("tfl", "wfreq"):
        spectrum = FrequencyList.read(file, encoding=encoding).spectrum()
    else:
        spectrum = Spectrum.read(file, encoding=encoding)
    sizes = (size.tokens(spectrum.N) for size in settings.sizes)
    sample = without_secrets(os.fspath(file)), spectrum, tuple(sizes)
    try:
        fits = [
            fit(spectrum, name, cost=settings.cost, m_max=settings.m_max, **held) for name in names
        ]
    except NothingToFit as reason:
        return FileFits(*sample, reason=str(reason))
    fits.sort(key=lambda result: result.goodness_of_fit.X2 / result.goodness_of_fit.df)
    return FileFits(*sample, tuple(fits), tuple(map(population_size, fits)))
