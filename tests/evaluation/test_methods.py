import numpy as np
import pytest

from lnre_spark.evaluation.methods import METHODS, Training, good_toulmin, heaps
from lnre_spark.stats.frequency.growth_curve import GrowthCurve
from lnre_spark.stats.frequency.spectra import Spectra


def training_on(tokens):
    tf = np.unique(tokens, return_counts=True)[1]
    sizes = np.linspace(0, len(tokens), 11, dtype=int)[1:]
    curve = GrowthCurve(sizes, [len(set(tokens[:size])) for size in sizes])
    return Training(Spectra.from_counts(tf, tf, np.arange(len(tf)), documents=len(tokens)), curve)


@pytest.mark.parametrize("name", METHODS)
def test_each_method_doubles_a_random_sample(name):
    random = np.random.default_rng(0)
    chances = random.lognormal(0, 2, 50_000) if "lognormal" in name else np.arange(10, 1e6) ** -2
    tokens = random.choice(len(chances), 300_000, p=chances / chances.sum())
    prediction = METHODS[name](training_on(tokens[:100_000]), np.array([200_000.0]))
    assert prediction.values["types"] == pytest.approx(len(set(tokens[100_000:])), rel=0.08)


def test_good_toulmin_by_hand():
    training = training_on(list("aaabbcdefg"))  # V1 = 5, V2 = 1, V3 = 1
    # At t = 2, L has ceil(log_9(40)) = 2 trials of chance 1/2.
    expected = [7, 7 + 5 - 1 + 1, 7 + 2 * 0.75 * 5 - 4 * 0.25 * 1]
    assert good_toulmin(training, np.array([10, 20, 30])).values["types"] == pytest.approx(expected)


def test_heaps_continues_a_power_law():
    training = Training(None, GrowthCurve([100, 400, 900], [30, 60, 90]))
    assert heaps(training, np.array([1e4])).values["types"] == pytest.approx([300])
