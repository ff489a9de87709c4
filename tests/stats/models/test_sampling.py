import numpy as np
import pytest

from lnre_spark.errors import InputError
from lnre_spark.stats.frequency.spectrum import Spectrum
from lnre_spark.stats.models.gigp import GIGP
from lnre_spark.stats.models.lognormal import Lognormal
from lnre_spark.stats.models.zipf_mandelbrot import FZM, ZM

MODELS = [ZM(0.5, 0.01), FZM(0.6, 1e-6, 0.01), GIGP(-0.5, 0.03, 0.01), Lognormal(-7, 2)]
EXTREME = [ZM(0.97, 0.01), ZM(1e-12, 1e-3), FZM(0.5, 1e-50, 0.01), GIGP(-0.3, 1e-22, 0.01)]


@pytest.mark.parametrize("model", MODELS + EXTREME, ids=repr)
def test_samples_have_the_expected_counts(model, n=50_000):
    by_token = Spectrum.from_tokens(model.sample_tokens(n).tolist())
    for sample in by_token, model.sample(n):
        errors = [sample.V - model.EV(n), *(sample.Vm([1, 2, 5]) - model.EVm([1, 2, 5], n))]
        assert n == sample.N
        assert (np.abs(errors) < 4 * np.sqrt([model.VV(n), *model.VVm([1, 2, 5], n)])).all()


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_samples_vary_as_a_fixed_population_does(model, n=20_000):
    types = [model.sample(n, seed=seed).V for seed in range(300)]
    variance = model.VV(n) - model.EVm(1, n) ** 2 / n  # n is fixed, not Poisson
    assert np.mean(types) == pytest.approx(model.EV(n), abs=4 * np.sqrt(variance / 300) + 1)
    assert np.var(types) == pytest.approx(variance, rel=0.25)


def test_the_seed_decides():
    assert MODELS[2].sample(999, seed=1) == MODELS[2].sample(999, seed=1) != MODELS[2].sample(999)


def test_only_the_types_limit_the_size():
    assert np.ceil(MODELS[1].S) == MODELS[1].sample(10**13).V
    with pytest.raises(InputError, match="at most 50,000,000"):
        ZM(0.9, 0.01).sample(10**13)
