import pickle
from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lnre_spark.errors import InputError
from lnre_spark.stats.frequency.spectrum import Spectrum
from tests.zipfr import reference


def test_every_way_in_gives_the_same_spectrum():
    spectrum = Spectrum([3, 1, 2], [1, 2, 0])
    assert (spectrum.N, spectrum.V, spectrum.m.tolist()) == (5, 3, [1, 3])
    assert spectrum.Vm([1, 2, 3, 4]).tolist() == [2, 0, 1, 0]
    assert spectrum == Spectrum.from_tokens(list("abaca"))
    assert spectrum == Spectrum.from_tokens(pd.Series(list("abaca")))
    assert spectrum == Spectrum.from_frequencies(pd.Series([1, 0, 3, 1], dtype="Int64"))
    assert spectrum == pickle.loads(pickle.dumps(spectrum))
    assert spectrum != Spectrum([1, 3], [2, 1], N=6)


def test_is_frozen():
    spectrum = Spectrum([1], [2])
    with pytest.raises(AttributeError):
        spectrum.N = 3
    with pytest.raises(ValueError, match="read-only"):
        spectrum.counts[0] = 3


def test_empty():
    empty = Spectrum.from_tokens([])
    assert (empty.N, empty.V, empty.Vm(1), empty.EV(0)) == (0, 0, 0, 0)


def test_totals_do_not_overflow():
    assert Spectrum([2**40], [2**40]).N == 2**80


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Spectrum([1, 1], [2, 3]), "m = 1 is given twice"),
        (lambda: Spectrum([0], [2]), "m is 0"),
        (lambda: Spectrum([1.5], [2]), "m is 1.5"),
        (lambda: Spectrum([1], [np.nan]), "Vm is nan"),
        (lambda: Spectrum([1, 2], [2]), "one Vm per m"),
        (lambda: Spectrum([2], [2], N=3), "N = 3 is less"),
        (lambda: Spectrum([2], [2], V=3), "give N too"),
        (lambda: Spectrum.from_tokens("a b"), "split it"),
        (lambda: Spectrum([1], [5]).EV(6), "fit a model"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_a_cut_spectrum_keeps_its_totals_and_refuses_to_interpolate():
    cut = Spectrum([1, 2, 9], [5, 2, 1]).cut(3)
    assert (cut.N, cut.V, cut.complete, cut.echoes) == (18, 8, False, 0)
    np.testing.assert_equal(cut.Vm([2, 3, 4]), [2, 0, np.nan])
    for refused in (cut.EV, cut.sample):
        with pytest.raises(InputError, match="cut at m = 3"):
            refused(5)


@given(st.lists(st.integers(0, 4), min_size=1, max_size=7), st.floats(0, 1))
def test_interpolation_is_the_mean_over_all_subsets(tokens, r):
    expected = Counter()
    for size in range(len(tokens) + 1):
        for part in combinations(tokens, size):
            for m in Counter(part).values():
                expected[m] += r**size * (1 - r) ** (len(tokens) - size)
    spectrum, n = Spectrum.from_tokens(tokens), r * len(tokens)
    assert spectrum.EV(n) == pytest.approx(expected.total(), abs=1e-12)
    assert spectrum.EVm([1, 2, 3], n) == pytest.approx([expected[m] for m in (1, 2, 3)], abs=1e-12)


def test_extrapolation_is_the_alternating_sum():
    spectrum = Spectrum([1, 2, 3], [10, 4, 2])
    assert spectrum.EV(36, extrapolate=True) == pytest.approx(16 + 5 - 1 + 0.25)
    assert spectrum.EVm(1, 36, extrapolate=True) == pytest.approx(1.5 * (10 - 4 + 1.5))


def test_interpolation_keeps_its_digits_for_huge_counts():
    assert Spectrum([10**13], [1]).EVm(2, 1) == pytest.approx(np.exp(-1) / 2, rel=1e-9)


def test_interpolation_equals_zipfr(shared):
    for _, spectrum, zipfr in reference(shared):
        curve = zipfr["interpolation"]
        assert (zipfr["N"], zipfr["V"]) == (spectrum.N, spectrum.V)
        assert spectrum.EV(curve["sizes"]) == pytest.approx(curve["EV"], rel=1e-9)
        assert spectrum.EVm(1, curve["sizes"]) == pytest.approx(curve["EV1"], rel=1e-9)
