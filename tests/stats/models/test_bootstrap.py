import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from lnre_spark.errors import InputError
from lnre_spark.stats.frequency.spectrum import Spectrum
from lnre_spark.stats.models.bootstrap import Bootstrap, bootstrap
from lnre_spark.stats.models.families import FAMILIES
from lnre_spark.stats.models.fitting import fit
from lnre_spark.stats.models.gigp import GIGP
from lnre_spark.stats.models.zipf_mandelbrot import ZM


@pytest.mark.parametrize("name", FAMILIES)
def test_every_model_has_intervals_around_its_estimates(name):
    result = fit(GIGP(-0.5, 0.05, 0.01).sample(20_000), name)
    intervals = bootstrap(result, 39).confint().drop("X2")
    assert list(intervals.index) == [*result.params, *["S"] * (name != "zm")]
    assert intervals["estimate"].between(intervals["low"], intervals["high"]).all()


def test_the_spread_is_that_of_fits_to_fresh_samples():
    truth = ZM(0.5, 0.01)
    fits = [fit(truth.sample(20_000, seed=seed), "zm") for seed in range(100)]
    alphas = bootstrap(fits[0], 100, statistics=lambda each: each.params).replicates["alpha"]
    assert alphas.std() == pytest.approx(np.std([f.params["alpha"] for f in fits]), rel=0.25)


@pytest.mark.parametrize("method", ["empirical", "normal", "mad"])
def test_each_method_finds_the_normal_interval(method):
    values = pd.DataFrame({"x": norm.ppf(np.arange(1, 2000) / 2000)})
    interval = Bootstrap(pd.Series({"x": 0}), values, 0).confint(0.9, method)
    assert interval.loc["x"].tolist() == pytest.approx([0, -1.645, 1.645], abs=0.01)


def test_a_tiny_sample_repeats_and_counts_its_failures():
    result = fit(Spectrum([1, 2, 5], [5, 2, 1]), "zm")
    first, second = bootstrap(result, 20, seed=3), bootstrap(result, 20, seed=3)
    assert first.replicates.equals(second.replicates)
    assert first.failed == second.failed > 0
    with pytest.raises(InputError, match="20 replicates do not reach"):
        first.confint()
