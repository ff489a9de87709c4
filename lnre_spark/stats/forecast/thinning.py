"""Below the sample's size: what a random part of its documents is expected to hold."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lnre_spark.stats.forecast.sample import TextSample
from lnre_spark.stats.frequency.arrays import Array

CLASSES = range(1, 6)  # the low end of the spectrum
_ECHO_EVENNESS = 0.5  # 1 would make every split of a word's repeats over its documents as likely


class Expected(NamedTuple):
    """Expected counts, a row per size."""

    types: Array
    document_hapaxes: Array
    oov_rate: Array
    spectrum: Array  # of tokens, a column for each of CLASSES

    def quantities(self) -> dict[str, Array]:
        """Those that get an interval, by column of the forecast."""
        return {
            "types": self.types,
            "hapaxes": self.spectrum[:, 0],
            "document_hapaxes": self.document_hapaxes,
            "oov_rate": self.oov_rate,
        }


def thin(sample: TextSample, sizes: Array) -> Expected:
    """The counts at `sizes`, from one token up to the whole sample."""
    length = sample.tokens / sample.units
    whole = _whole_units(sample, np.maximum(sizes / length, 1))
    if (sizes >= length).all():
        return whole
    # Inside one document, follow the curve of scrambled text, scaled more and more so that it
    # meets the curve of whole documents at the length of one.
    inside = np.minimum(sizes, length)
    scrambled = _whole_units(sample.scrambled(), np.r_[inside, length])
    progress = np.log(inside) / np.log(length)  # from 0 at one token to 1 at a document

    def joined(of_units: Array, of_tokens: Array) -> Array:
        at_length = np.maximum(of_tokens[-1:], 1e-300).T
        scaled = of_tokens[:-1].T * (of_units.T / at_length) ** progress
        return np.where(progress < 1, scaled, of_units.T).T

    types = np.minimum(joined(whole.types, scrambled.types), sizes)
    return Expected(
        types=types,
        document_hapaxes=np.where(progress < 1, types, whole.document_hapaxes),
        oov_rate=np.minimum(joined(whole.oov_rate, scrambled.oov_rate), 1),
        spectrum=np.minimum(joined(whole.spectrum, scrambled.spectrum), types[:, None]),
    )


def _whole_units(sample: TextSample, drawn: Array) -> Expected:
    """The counts in `drawn` of the sample's units, for each such number."""
    df, index = np.unique(sample.df, return_inverse=True)

    def by_df(values: Array | float) -> Array:
        return np.bincount(index, sample.types * values)

    def chance(kept: int, drawn: Array = drawn) -> Array:
        return _hypergeometric(kept, df, drawn[:, None], sample.units)

    chances = {kept: chance(kept) for kept in CLASSES}
    spectrum = [
        np.sum([chances[k] @ by_df(_chance_of_tf(m, k, sample)) for k in range(1, m + 1)], axis=0)
        for m in CLASSES
    ]
    # The next document's unseen words are its hapaxes, once it is added.
    with_next = np.minimum(drawn + 1, sample.units)
    unseen_tokens = chance(1, with_next) @ by_df(sample.tf / sample.df)
    return Expected(
        types=(1 - chance(0)) @ by_df(1),
        document_hapaxes=chances[1] @ by_df(1),
        oov_rate=unseen_tokens / (with_next * sample.tokens / sample.units),
        spectrum=np.stack(spectrum, axis=1),
    )


def _hypergeometric(kept: int, df: Array, drawn: Array, units: float) -> Array:
    """The chance that `kept` of a word's `df` units are among `drawn` of all `units`."""
    ways = _log_choose(drawn, kept) + _log_choose(units - drawn, df - kept)
    return np.exp(ways - _log_choose(units, df))


def _chance_of_tf(m: int, kept: int, sample: TextSample) -> Array:
    """The chance of `m` tokens in `kept` of a word's units: beta-binomial in its echoes."""
    from scipy.special import betaln

    echoes, here = sample.tf - sample.df, m - kept
    a, b = _ECHO_EVENNESS * kept, _ECHO_EVENNESS * np.maximum(sample.df - kept, 1)
    weight = betaln(here + a, np.maximum(echoes - here, 0) + b) - betaln(a, b)
    return np.where(sample.df == kept, echoes == here, np.exp(_log_choose(echoes, here) + weight))


def _log_choose(n: Array | float, k: Array | int) -> Array:
    from scipy.special import betaln

    possible = (np.asarray(k) >= 0) & (n - k > -1)
    value = -np.log1p(n) - betaln(np.where(possible, n - k + 1, 1), np.maximum(k, 0) + 1)
    return np.where(possible, value, -np.inf)
