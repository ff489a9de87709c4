import numpy as np
import pytest
from scipy import stats

from lnre_spark.errors import InputError
from lnre_spark.stats.frequency.spectrum import Spectrum
from lnre_spark.stats.models.fitting import fit
from lnre_spark.stats.models.gigp import GIGP
from lnre_spark.stats.models.posterior import Posterior, good_turing
from lnre_spark.stats.models.zipf_mandelbrot import ZM

RNG = np.random.default_rng(0)
PROBABILITIES = RNG.lognormal(0, 2, 30_000)
PROBABILITIES /= PROBABILITIES.sum()
COUNTS = RNG.multinomial(100_000, PROBABILITIES)
SPECTRUM = Spectrum.from_frequencies(COUNTS)


@pytest.mark.parametrize("m", [1, 3, 5000])
def test_equals_the_known_distributions(m, n=1e6):
    known = {
        ZM(0.6, 0.5): stats.gamma(m - 0.6, scale=1 / n),
        GIGP(-0.6, 1e-15, 0.01): stats.gamma(m - 0.6, scale=1 / (n + 100)),
    }
    for model, truth in known.items():
        posterior, p = Posterior(model, m, n), truth.ppf([0.025, 0.975])
        assert posterior.interval() == pytest.approx(p, rel=1e-6)
        assert posterior.cdf(p) == pytest.approx([0.025, 0.975], rel=1e-6)
        assert posterior.density(p) == pytest.approx(truth.pdf(p), rel=1e-6)
        assert posterior.mean == pytest.approx(truth.mean(), rel=1e-6)


@pytest.mark.parametrize("m", [1, 4])
def test_intervals_hold_the_true_probabilities(m):
    low, high = Posterior(fit(SPECTRUM, "lognormal").model, m, SPECTRUM.N).interval(0.9)
    truth = PROBABILITIES[m == COUNTS]
    assert np.mean((low < truth) & (truth < high)) == pytest.approx(0.9, abs=0.03)


def test_a_frequency_that_the_model_excludes_is_refused():
    with pytest.raises(InputError, match="allows for no type"):
        Posterior(ZM(0.5, 0.001), 1400, 1e6)


@pytest.mark.parametrize("name", ["gigp", "lognormal"])
def test_good_turing_finds_the_true_masses(name):
    table = good_turing(fit(SPECTRUM, name)).set_index("m")
    truth = [PROBABILITIES[m == COUNTS].sum() for m in range(4)]
    assert table["mass"].iloc[:4].tolist() == pytest.approx(truth, rel=0.12)
    assert table["mass"].sum() == pytest.approx(1)
    assert table["probability"].iloc[1:].is_monotonic_increasing
    assert table["probability"].iloc[-1] == pytest.approx(COUNTS.max() / 1e5, rel=0.01)
