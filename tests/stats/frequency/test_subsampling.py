import numpy as np
import pytest
from scipy import stats

from lnre_spark.errors import InputError
from lnre_spark.stats.frequency.frequency_list import FrequencyList
from lnre_spark.stats.frequency.spectrum import Spectrum
from lnre_spark.stats.frequency.subsampling import nested_samples


def test_a_frequency_is_hypergeometric():
    rng = np.random.default_rng(0)
    drawn = [nested_samples(np.array([4, 1, 7]), 5, rng)[0][0] for _ in range(2000)]
    expected = 2000 * stats.hypergeom.pmf(range(5), 12, 4, 5)
    assert stats.chisquare(np.bincount(drawn), expected).pvalue > 0.01


def test_samples_are_nested_and_exact_at_any_size():
    whole, sizes = np.array([10**10, 10**9, 5, 1]), [7, 10**10, 0, 10**6]
    samples = nested_samples(whole, sizes, 0)
    assert [sample.sum() for sample in samples] == sizes
    assert (np.diff([samples[i] for i in (2, 0, 3, 1)] + [whole], axis=0) >= 0).all()


def test_spectra_and_lists_sample_themselves():
    document = Spectrum([1, 2], [50, 10], N=100)
    assert document.sample(100) == document
    assert document.sample(40).N == 40
    assert FrequencyList([5, 3], "ab").sample(4, seed=1).N == 4
    with pytest.raises(InputError, match="cannot draw 101"):
        document.sample(101)
