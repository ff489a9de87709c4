"""Which sources make the best list?"""

import math

import numpy as np
import pandas as pd

from lnre_spark.display.style import compact
from lnre_spark.vocabulary.coverage import Coverage, numbered
from lnre_spark.vocabulary.intervals import change
from lnre_spark.vocabulary.lists import Sums
from lnre_spark.vocabulary.studies.design import Design, Study, Unsupported
from lnre_spark.vocabulary.table import WordTable
from lnre_spark.vocabulary.units import percent


class Sources(Design):
    """A list per source, from all of its text."""

    name = "source"

    def __init__(self, table: WordTable) -> None:
        super().__init__(table)
        source = self.cells["source"].to_numpy()
        named = self.training & (source < len(table.grid.sources))
        tokens = np.bincount(source[named], self.cell_tokens[named])
        if (count := np.count_nonzero(tokens)) < 2:
            raise Unsupported(f"the training text has {('no sources', 'only one source')[count]}")
        kept = self._compared(tokens)
        self.lists = Sums.each(self._sampled(numbered(source, named & np.isin(source, kept))))
        self.labels = pd.DataFrame({"list": [table.grid.sources[number] for number in kept]})

    def _compared(self, tokens: np.ndarray) -> np.ndarray:
        return np.flatnonzero(tokens)

    def _sampled(self, parts: np.ndarray) -> np.ndarray:
        return parts

    def _amount(self) -> str:
        return "with all of their text"

    def conclude(self, coverage: Coverage, size: int) -> Study:
        missed, names = coverage.at(size), self.labels["list"]
        rates = missed.sum(axis=1) / coverage.tokens.sum()
        best, worst = np.argsort(rates, kind="stable")[[0, -1]]
        effect = change(missed[best], missed[worst], math.comb(len(rates), 2))
        finding = (
            f"{'Source matters' if effect.is_clear else 'No effect of source was found'}: "
            f"of {len(rates):,} sources {self._amount()}, the best, {names[best]}, misses "
            f"{percent(rates[best])} and the worst, {names[worst]}, {percent(rates[worst])}, "
            f"so the best has {effect.times(-1)} fewer OOV tokens."
        )
        return self.study(coverage, size, missed[best], effect, finding)


class EqualSources(Sources):
    """The same amount from each source that has a quarter of the mean size or more."""

    name = "source_equal_size"

    def _compared(self, tokens: np.ndarray) -> np.ndarray:
        least = min(tokens[tokens > 0].mean() / 4, np.sort(tokens)[-2])
        return np.flatnonzero(tokens >= least)

    def _sampled(self, parts: np.ndarray) -> np.ndarray:
        return self.equal_samples(parts)

    def _amount(self) -> str:
        return f"with about {compact(float(np.median(self.tokens)))} tokens each"
