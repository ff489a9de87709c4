import numpy as np
import pytest

from lnre_spark.errors import InputError
from lnre_spark.stats.frequency.growth_curve import GrowthCurve
from lnre_spark.stats.frequency.spectrum import Spectrum
from lnre_spark.stats.models.bootstrap import bootstrap
from lnre_spark.stats.models.fitting import fit
from lnre_spark.stats.models.gigp import GIGP
from lnre_spark.stats.models.partition import PartitionAdjusted, fit_partition

TOKENS = GIGP(-0.5, 0.05, 0.002).sample_tokens(60_000)
SPECTRUM = Spectrum.from_tokens(TOKENS)


def clustered_curve(q):
    """The curve of a text in which a share q of the types has all its tokens side by side."""
    rng, types = np.random.default_rng(1), TOKENS.max() + 1
    together, home = rng.random(types) < q, rng.random(types)
    position = np.where(together[TOKENS], home[TOKENS], rng.random(len(TOKENS)))
    return GrowthCurve.from_tokens(TOKENS[np.argsort(position, kind="stable")], steps=20)


def test_formula_by_hand():
    adjusted = PartitionAdjusted(Spectrum([1, 2], [4, 2]), 0.5, (8,))
    assert (adjusted.EV(4), adjusted.EVm(1, 4)) == pytest.approx(((3 + 3.5) / 2, (2 + 3) / 2))


@pytest.mark.parametrize("q", [0, 0.3, 1])
def test_recovers_the_clustered_share(q):
    for base in SPECTRUM, fit(SPECTRUM):
        assert fit_partition(base, clustered_curve(q)).q == pytest.approx(q, abs=0.06)


def test_bootstrap_and_samples():
    for base in SPECTRUM, fit(SPECTRUM):
        adjusted = fit_partition(base, clustered_curve(0.3))
        _, low, high = bootstrap(adjusted, 39).confint().loc["q"]
        assert 0.2 < low < adjusted.q < high < 0.4
        assert pytest.approx(adjusted.EV(20_000), rel=0.05) == adjusted.sample(20_000).V


def test_a_curve_of_another_text_is_refused():
    with pytest.raises(InputError, match="same text"):
        fit_partition(Spectrum([1], [9]), clustered_curve(0))
