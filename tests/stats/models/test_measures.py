import numpy as np
import pytest

from lnre_spark.stats.frequency.frequency_list import FrequencyList
from lnre_spark.stats.frequency.growth_curve import GrowthCurve
from lnre_spark.stats.frequency.spectrum import Spectrum
from lnre_spark.stats.models.gigp import GIGP
from lnre_spark.stats.models.measures import productivity_measures
from tests.zipfr import reference


def test_equal_zipfrs_but_for_its_tenfold_k(shared):
    for _, spectrum, zipfr in reference(shared):
        theirs = zipfr["productivity"] | {"K": zipfr["productivity"]["K"] / 10}
        assert productivity_measures(spectrum).to_dict() == pytest.approx(theirs, rel=1e-9)


def test_yules_k_by_hand():
    assert productivity_measures(list("aabc"))["K"] == pytest.approx(1250)
    assert productivity_measures(FrequencyList([4 * 10**9] * 2))["K"] == pytest.approx(5000)


def test_undefined_measures_are_missing():
    measures = productivity_measures(Spectrum([5, 9], [5, 3]))
    assert (measures["V"], measures["P"], np.isnan(measures["alpha2"])) == (8, 0, True)
    assert np.isnan(productivity_measures(Spectrum([1, 2], [5, 3], N=20))["K"])
    assert productivity_measures([]).dropna().get("V") == 0


def test_a_curve_ends_at_the_measures_of_its_text():
    tokens = list("abracadabra")
    last = productivity_measures(GrowthCurve.from_tokens(tokens, m_max=2)).loc[11]
    assert last.to_dict() == pytest.approx(productivity_measures(tokens)[last.index].to_dict())


def test_a_model_expects_what_its_samples_have():
    model = GIGP(-0.5, 0.01, 0.002)
    expected = productivity_measures(model, [1000, 10**6]).loc[10**6]
    observed = productivity_measures(model.sample(10**6))[expected.index]
    assert expected.to_dict() == pytest.approx(observed.to_dict(), rel=0.1)
