"""How many words a recognizer should have (Rosenfeld 1995, section 1.2)."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from lnre_spark.errors import InputError

FLAT_POINTS = 0.05  # sizes within this many WER points of the minimum are as good
ASSUMPTIONS = ("linear", "logarithmic", "midway")


@dataclass(frozen=True)
class Slopes:
    """Points of word error rate (WER). The defaults are those of a 1994 recognizer."""

    per_10k_words: float = 0.16
    per_doubling: float = 0.39
    per_oov_point: float = 1.2

    @classmethod
    def from_experiments(
        cls, small: float, large: float, size_wer: float, extra_oov: float, extra_wer: float
    ) -> Slopes:
        """From the paper's two controlled experiments.

        Parameters
        ----------
        small, large
            The sizes of two vocabularies.
        size_wer
            The WER points that the large one loses when both cover the test text equally.
        extra_oov, extra_wer
            The OOV and WER points that the small one loses when they do not.
        """
        if not (0 < small < large and size_wer > 0 and extra_oov > 0 and extra_wer > -size_wer):
            raise InputError(
                f"--experiments {small:g},{large:g},{size_wer:g},{extra_oov:g},{extra_wer:g} gives "
                "no positive slopes; put the small size first, as in 20k,58k,0.6,1.79,1.55"
            )
        return cls(
            size_wer / (large - small) * 10_000,
            size_wer / math.log2(large / small),
            (extra_wer + size_wer) / extra_oov,
        )

    def project(self, sizes: np.ndarray, oov_rates: np.ndarray) -> pd.DataFrame:
        r"""For each size :math:`K`, the WER points above the minimum under each assumption.

        Notes
        -----
        .. math:: \mathrm{WER}(K) = c + s_\mathrm{oov} \cdot 100\,\mathrm{OOV}(K) + A(K)

        Confusability :math:`A(K)` is :math:`s_\mathrm{10k} K / 10^4` (`linear`),
        :math:`s_2 \log_2 K` (`logarithmic`), or their mean (`midway`).
        """
        linear, logarithmic = self.per_10k_words * sizes / 1e4, self.per_doubling * np.log2(sizes)
        confusions = linear, logarithmic, (linear + logarithmic) / 2
        errors = pd.DataFrame(dict(zip(ASSUMPTIONS, confusions, strict=True)), index=sizes)
        errors = errors.add(self.per_oov_point * 100 * oov_rates, axis=0)
        return errors - errors.min()


def optimal_sizes(projection: pd.DataFrame) -> pd.DataFrame:
    """For each `confusability`, the best `size` and the flat range around it."""
    flat = {name: projection.index[projection[name] <= FLAT_POINTS] for name in ASSUMPTIONS}
    rows = [(name, projection[name].idxmin(), at[0], at[-1]) for name, at in flat.items()]
    return pd.DataFrame(rows, columns=["confusability", "size", "flat_from", "flat_to"])
