"""A chosen ranking beside its rivals and plain frequency, on text that none was tuned on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lnre_spark.errors import InputError
from lnre_spark.vocabulary.coverage import Coverage, Question, answer, groups_of
from lnre_spark.vocabulary.folds import Fold
from lnre_spark.vocabulary.intervals import Estimate, change
from lnre_spark.vocabulary.recipes import Frequency, Ranking
from lnre_spark.vocabulary.table import WordTable
from lnre_spark.vocabulary.units import percent

LONGEST_CURVE = 1_000_000  # unless a longer list is asked for
_SIZES_PER_DECADE = 200


class Curves:
    """Rankings' OOV curves on folds, at finely spaced sizes and at `size`, each found once."""

    def __init__(self, table: WordTable, size: int | None) -> None:
        self.table, self._sizes = table, _sizes(table.types, size)
        self._known: dict[tuple[Ranking, Fold], Coverage] = {}

    def of(self, pairs: Sequence[tuple[Ranking, Fold]]) -> list[Coverage]:
        if new := [pair for pair in dict.fromkeys(pairs) if pair not in self._known]:
            questions = [
                Question(
                    ranking.lists(fold.history), self._sizes, groups_of(self.table, fold.held_out)
                )
                for ranking, fold in new
            ]
            self._known.update(zip(new, answer(self.table, questions), strict=True))
        return [self._known[pair] for pair in pairs]

    def trial(self, fold: Fold | None, rankings: Sequence[Ranking]) -> Trial | None:
        """None without a fold."""
        if fold is None:
            return None
        plain = Frequency()
        others = [] if rankings[0] == plain else [each for each in rankings if each != plain]
        rankings = [*others, plain]
        return Trial(rankings, self.of([(each, fold) for each in rankings]))


@dataclass(frozen=True, eq=False)
class Trial:
    """The first ranking is the chosen one and the last is plain frequency; they may be one."""

    rankings: list[Ranking]
    coverages: list[Coverage]

    @property
    def sizes(self) -> np.ndarray:
        return self.coverages[0].sizes

    @property
    def rates(self) -> np.ndarray:
        return self.coverages[0].rates()[0]

    def rate(self, size: int, number: int = 0) -> Estimate:
        return self.coverages[number].rate(0, size)

    def gain(self, size: int, number: int = 0) -> Estimate:
        """The share of plain frequency's OOV tokens that a ranking saves."""
        missed, plain = (self.coverages[n].at(size)[0] for n in (number, -1))
        return change(missed, plain).times(-1)

    def size_for(self, oov_rate: float) -> int:
        """The smallest size that reaches this rate, to within about 1%."""
        if self.rates[-1] > oov_rate:
            raise InputError(
                f"--oov-rate {percent(oov_rate)} is out of reach: the longest list misses "
                f"{percent(self.rates[-1])} of the held-out text; ask for more than that"
            )
        return int(self.sizes[np.argmax(self.rates <= oov_rate)])

    def comparison(self, size: int) -> pd.DataFrame:
        rows = [
            (each.name, str(each), self.rate(size, n).value, *self.gain(size, n).as_dict().values())
            for n, each in enumerate(self.rankings)
        ]
        names = ["ranking", "description", "oov_rate", "gain", "gain_low", "gain_high"]
        return pd.DataFrame(rows, columns=names)

    def curves(self) -> pd.DataFrame:
        return pd.concat(
            pd.DataFrame({"ranking": each.name, "size": self.sizes, "oov_rate": found.rates()[0]})
            for each, found in zip(self.rankings, self.coverages, strict=True)
        ).reset_index(drop=True)


def _sizes(types: int, size: int | None) -> np.ndarray:
    longest = min(types, max(LONGEST_CURVE, size or 0))
    exact = 10 ** np.arange(0, np.log10(longest), 1 / _SIZES_PER_DECADE)
    unit = 10 ** np.maximum(np.floor(np.log10(exact)) - 2, 0)
    sizes = np.unique(np.r_[np.round(exact / unit) * unit, longest, size or 1]).astype(np.int64)
    return sizes[sizes <= longest]
