"""Which sources make the best list?"""

import math

import numpy as np
import pandas as pd

from lnre_spark.analyses.oov.studies.design import Design, Study, Unsupported
from lnre_spark.report.style import compact
from lnre_spark.vocabulary.coverage import Coverage, numbered
from lnre_spark.vocabulary.intervals import change
from lnre_spark.vocabulary.lists import Sums
from lnre_spark.vocabulary.table import WordTable
from lnre_spark.vocabulary.units import percent


class Sources(Design):
    """A list per source, from all of its text. Is the largest source the best?"""

    name = "source"

    def __init__(self, table: WordTable) -> None:
        super().__init__(table)
        source = self.cells["source"].to_numpy()
        named = self.training & (source < len(table.grid.sources))
        tokens = np.bincount(source[named], self.cell_tokens[named])
        if (count := np.count_nonzero(tokens)) < 2:
            raise Unsupported(f"the training text has {('no sources', 'only one source')[count]}")
        kept = self._compared(tokens)
        self.lists = Sums.each(numbered(source, named & np.isin(source, kept)))
        self.labels = pd.DataFrame({"list": [table.grid.sources[number] for number in kept]})

    def _compared(self, tokens: np.ndarray) -> np.ndarray:
        return np.flatnonzero(tokens)

    def conclude(self, coverage: Coverage, size: int) -> Study:
        missed, names, tokens = coverage.at(size), self.labels["list"], self.tokens
        rates = missed.sum(axis=1) / coverage.tokens.sum()
        best, second = np.argsort(rates, kind="stable")[:2]
        largest = tokens.argmax()
        other, role = (second, "next best") if best == largest else (largest, "largest")
        effect = change(missed[best], missed[other], len(rates) - 1)
        finding = (
            f"At their own sizes, the best of {len(rates):,} sources is {names[best]} "
            f"({compact(tokens[best])} tokens, {percent(rates[best])} OOV), with "
            f"{effect.times(-1)} fewer OOV tokens than the {role}, {names[other]} "
            f"({compact(tokens[other])} tokens)."
        )
        return self.study(coverage, size, missed[best], effect, finding)


class EqualSources(Sources):
    """The same amount from each source that has a quarter of the mean size or more."""

    name = "source_equal_size"

    def __init__(self, table: WordTable) -> None:
        super().__init__(table)
        self.lists = Sums.each(self.equal_samples(self.lists.parts))

    def _compared(self, tokens: np.ndarray) -> np.ndarray:
        least = min(tokens[tokens > 0].mean() / 4, np.sort(tokens)[-2])
        return np.flatnonzero(tokens >= least)

    def conclude(self, coverage: Coverage, size: int) -> Study:
        missed, names = coverage.at(size), self.labels["list"]
        rates = missed.sum(axis=1) / coverage.tokens.sum()
        best, worst = np.argsort(rates, kind="stable")[[0, -1]]
        effect = change(missed[best], missed[worst], math.comb(len(rates), 2))
        finding = (
            f"{'Source matters' if effect.is_clear else 'No effect of source was found'}: of "
            f"{len(rates):,} sources with about {compact(float(np.median(self.tokens)))} tokens "
            f"each, the best, {names[best]}, misses {percent(rates[best])}, which is "
            f"{effect.times(-1)} less than the worst, {names[worst]}."
        )
        return self.study(coverage, size, missed[best], effect, finding)
