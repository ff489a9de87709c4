import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lnre_spark.errors import InputError
from lnre_spark.stats.frequency.spectrum import Spectrum
from lnre_spark.stats.models.costs import LEAST_SQUARES, WITH_CORNERS, observed_counts
from lnre_spark.stats.models.families import FAMILIES
from lnre_spark.stats.models.fitting import NothingToFit, fit
from lnre_spark.stats.models.gigp import GIGP
from lnre_spark.stats.models.goodness import goodness_of_fit
from lnre_spark.stats.models.lognormal import Lognormal
from lnre_spark.stats.models.zipf_mandelbrot import FZM, ZM
from tests.zipfr import reference, run_r, shipped

TRUE = [ZM(0.6, 0.01), FZM(0.6, 1e-7, 0.01), GIGP(-0.6, 0.01, 0.01), Lognormal(-7, 3)]
SAMPLE = TRUE[2].sample(100_000)


def test_all_of_zipfrs_spectra_fit_at_least_as_well(shared):
    for name, spectrum, zipfr in reference(shared):
        for family, theirs in zipfr["fits"].items():
            ours = fit(spectrum, family)
            assert ours.status != "not converged", name
            if "failed" not in theirs:
                models = ours.model, FAMILIES[family](**theirs["params"])
                X2 = [goodness_of_fit(model, spectrum, m_max=ours.m_max).X2 for model in models]
                assert X2[0] <= X2[1] * (1 + 1e-8), name
                assert ours.goodness_of_fit.df == theirs["df"], name


@pytest.mark.parametrize("model", TRUE, ids=repr)
def test_recovers_the_parameters(model):
    assert fit(model.spectrum(1e6), model.name).params == pytest.approx(model.params, rel=1e-6)
    assert fit(model.sample(3_000_000), model.name).params == pytest.approx(model.params, rel=0.2)


@pytest.mark.parametrize(
    "model", [ZM(0.6, 1e-4), FZM(0.6, 1e-14, 1e-4), GIGP(-0.6, 1e-5, 1e-4)], ids=repr
)
def test_ten_trillion_tokens(model):
    m = np.arange(1, 21)
    spectrum = Spectrum(m, model.EVm(m, 1e13).round(), N=10**13, V=round(model.EV(1e13)))
    assert spectrum.V > 2**31
    assert fit(spectrum, model.name).params == pytest.approx(model.params, rel=1e-4)


@pytest.mark.parametrize(("model", "name"), [(m, name) for m in TRUE for name in m.params])
def test_a_fixed_parameter_is_held_and_gives_a_degree_of_freedom(model, name):
    result = fit(model.spectrum(1e6), model.name, **{name: model.params[name]})
    assert result.params[name] == model.params[name]
    assert result.params == pytest.approx(model.params, rel=1e-6)
    assert result.goodness_of_fit.df == 17 - len(model.params)


def test_all_parameters_fixed_is_a_test():
    assert fit(SAMPLE, "gigp", **TRUE[2].params).goodness_of_fit == goodness_of_fit(TRUE[2], SAMPLE)


def test_a_cut_spectrum_fits_like_the_whole():
    assert fit(SAMPLE.cut(6), "fzm").params == fit(SAMPLE, "fzm", m_max=6).params


def test_the_exact_cost_meets_the_first_counts():
    model = fit(SAMPLE, "gigp", cost="exact").model
    expected = [model.EV(SAMPLE.N), *model.EVm([1, 2], SAMPLE.N)]
    assert expected == pytest.approx([SAMPLE.V, *SAMPLE.Vm([1, 2])])


def test_a_cost_of_ones_own():
    def misses(model, spectrum, m_max):
        n = spectrum.N
        return abs(model.EV(n) - spectrum.V) + abs(model.EVm(m_max, n) - spectrum.Vm(m_max))

    assert misses(fit(SAMPLE, "zm", cost=misses, m_max=1).model, SAMPLE, 1) < 0.01


def test_each_cost_and_its_minimum_agree_with_zipfr(shared):
    spectrum, costs = shipped(shared, "TigerPP"), {**LEAST_SQUARES, **WITH_CORNERS}
    del costs["exact"]
    program = """
        set.seed(1); s <- read.spc(files[1]);
        for (cost in files[-1]) {
            m <- lnre("zm", s, cost=cost, m.max=8, runs=1);
            cat(m$param$alpha, m$param$B, getFromNamespace(paste0("lnre.cost.", cost), "zipfR")(m, s, 8), "")
        }
    """  # noqa: E501
    words = run_r(program, shared / "zipfr/spectra/TigerPP.spc", *costs)
    for name, (alpha, B, theirs) in zip(costs, np.array(words, float).reshape(-1, 3), strict=True):
        models = ZM(alpha, B), fit(spectrum, "zm", cost=name, m_max=8).model
        at_theirs, at_ours = (
            np.sum(costs[name](model, observed_counts(spectrum, 8), spectrum.N) ** 2)
            for model in models
        )
        assert at_theirs == pytest.approx(theirs, rel=1e-6), name
        assert at_ours <= theirs * (1 + 1e-6), name


def test_an_unidentified_parameter_is_flagged(shared):
    result = fit(shipped(shared, "ItaRi"), "fzm")
    assert (result.status, result.at_bound) == ("at a bound", ("A",))


@pytest.mark.parametrize(
    ("spectrum", "reason"),
    [
        (Spectrum([5, 9], [5, 3]), "no hapaxes"),
        (Spectrum([1], [100]), "only hapaxes"),
        (Spectrum([1, 2], [2, 1]), "too few types"),
        (Spectrum([], []), "too few types"),
        (SAMPLE.cut(1), "cut at m = 1"),
    ],
)
def test_nothing_to_fit(spectrum, reason):
    with pytest.raises(NothingToFit, match=reason):
        fit(spectrum)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "zipf"}, "choose from zm, fzm"),
        ({"cost": "l2"}, "choose from gof"),
        ({"alpha": 0.5}, "use gamma, B, C"),
        ({"gamma": 0.5}, "-1 < gamma < 0"),
        ({"m_max": 1}, "at least 2"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        fit(SAMPLE, **options)


_COUNTS = st.integers(1, 9) | st.integers(1, 10**9)


@pytest.mark.filterwarnings("error")
@settings(max_examples=15)
@given(
    st.sampled_from(list(FAMILIES)),
    _COUNTS,
    st.dictionaries(_COUNTS.map(lambda m: m + 1), _COUNTS, min_size=1, max_size=5),
)
def test_any_spectrum_gets_the_same_finite_fit_twice(name, hapaxes, classes):
    spectrum = Spectrum([1, *classes], [hapaxes + 4, *classes.values()])
    result = fit(spectrum, name)
    test = result.goodness_of_fit
    assert np.isfinite([test.X2, test.p, result.model.EV(10.0 * spectrum.N)]).all()
    assert fit(spectrum, name) == result
