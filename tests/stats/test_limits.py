"""Every number that a user can give is taken, or refused at once in plain words."""

import json
import tracemalloc

import numpy as np
import pytest

import lnre_spark as lnre
from lnre_spark.report.style import new_axes

MODEL = lnre.GIGP(-0.6, 0.02, 0.01)
TOKENS = MODEL.sample_tokens(3000).tolist()
SPECTRUM = lnre.Spectrum.from_tokens(TOKENS)
WORDS = lnre.FrequencyList.from_tokens(map(str, TOKENS))
CURVE = MODEL.growth_curve([10, 100])
FIT = lnre.fit(SPECTRUM, "fzm")
ADJUSTED = lnre.fit_partition(FIT, lnre.GrowthCurve.from_tokens(TOKENS))
SPECTRA = lnre.Spectra.from_counts(*[WORDS.frequencies] * 2, range(WORDS.V), documents=3000)

# Each call, with the first value that is past its limit.
CALLS = {
    "Spectrum([1, x], [1, 1])": 2**62 + 1,
    "Spectrum([1], [x])": 2e30,
    "Spectrum([1], [1], N=x)": 2e30,
    "Spectrum([1], [1], N=1e30, V=x)": 2e30,
    "Spectrum([1], [1], N=9, V=2, m_max=x)": 2**62 + 1,
    "Spectrum([1], [1], VV=x)": 2e30,
    "Spectrum([1], [x]).frequencies()": 50_000_001,
    "Spectrum([1], [x]).sample(1)": 50_000_001,
    "Spectrum([x], [1]).sample(1)": 10**14 + 1,
    "FrequencyList.from_spectrum(Spectrum([1], [x]))": 50_000_001,
    "FrequencyList([x, 1])": 2**62 + 1,
    "FrequencyList([1], N=x)": 2**62 + 1,
    "FrequencyList([1], V=x)": 2,
    "GrowthCurve([x], [1])": 2e30,
    "GrowthCurve.from_tokens(TOKENS, steps=x)": 10_000_001,
    "GrowthCurve.from_tokens(TOKENS, step_size=x)": 2**62 + 1,
    "GrowthCurve.from_tokens(TOKENS, m_max=x)": 1001,
    "GrowthCurve.interpolated(SPECTRUM, x)": 3001,
    "GrowthCurve.interpolated(SPECTRUM, m_max=x)": 1001,
    "CURVE.Vm(x)": 2,
    "CURVE.band(x)": 2,
    "CURVE.band(level=x)": 1,
    "SPECTRUM.Vm(x)": 2**62 + 1,
    "SPECTRUM.EV(x)": 3001,
    "SPECTRUM.EVm(x, 10)": 2**62 + 1,
    "SPECTRUM.interpolate(x)": 3001,
    "SPECTRUM.interpolate(10, x)": 1_000_001,
    "SPECTRUM.cut(x)": 2**62 + 1,
    "SPECTRUM.sample(x)": 3001,
    "SPECTRUM.samples(x)": range(100_001),
    "WORDS.top(x)": 2**62 + 1,
    "WORDS.cut(x)": 2e30,
    "WORDS.sample(x)": 3001,
    "MODEL.EV(x)": 2e30,
    "MODEL.EVm(x, 10)": 2**62 + 1,
    "MODEL.EVm(np.ones((4000, 1)), x)": range(4000),
    "MODEL.VV(x)": range(100_001),
    "MODEL.VVm(1, x)": 2e30,
    "MODEL.unseen_mass(x)": 2e30,
    "MODEL.spectrum(x)": 2e30,
    "MODEL.spectrum(10, x)": 1_000_001,
    "MODEL.growth_curve(x)": range(100_001),
    "MODEL.growth_curve([10], x)": 1001,
    "MODEL.growth_curve(x, 1000)": range(10_001),
    "MODEL.sample(x)": 2**62 + 1,
    "ZM(0.9, 0.01).sample(x)": 10**12,
    "MODEL.sample_tokens(x)": 50_000_001,
    "MODEL.token_density(x)": np.inf,
    "MODEL.types_above(x)": np.inf,
    "MODEL.probability_at_rank(x)": np.inf,
    "MODEL.probability_at_mass(x)": 1.1,
    "ZM(0.5, x)": 10**400,
    "GIGP(-0.5, x, 0.1)": 1e9,
    "GIGP(-0.5, 0.1, x)": 1e-100,
    "Lognormal(-7, x)": 1e-6,
    "fit(SPECTRUM, m_max=x)": 201,
    "goodness_of_fit(MODEL, SPECTRUM, m_max=x)": 201,
    "goodness_of_fit(MODEL, SPECTRUM, estimated=x)": 4,
    "population_size(FIT, x)": 1,
    "bootstrap(FIT, x)": 100_001,
    "bootstrap(FIT, 2).confint(x, 'normal')": 1,
    "Posterior(MODEL, x, 1000)": 10_000,
    "Posterior(MODEL, 1, x)": 2e30,
    "Posterior(MODEL, 1, 1000).interval(x)": 1.1,
    "PartitionAdjusted(SPECTRUM, x, (10,))": 1.1,
    "ADJUSTED.EV(x)": 2e30,
    "ADJUSTED.growth_curve([10], x)": 1001,
    "PartitionAdjusted(SPECTRUM, 0.5, (10,), FIT).sample(x)": 10**12,
    "productivity_measures(MODEL, x)": 2e30,
    "forecast(SPECTRUM, x)": range(1, 10_002),
    "forecast(SPECTRA, documents=x)": 1e16,
    "forecast(SPECTRUM, 10, lexicon=x)": 2**62 + 1,
    "text_needed(SPECTRUM, types=x)": range(201),
    "text_needed(SPECTRUM, oov_rate=x)": 1,
    "plot_spectra(FIT, m_max=x, ax=AXES)": 1001,
    "plot_growth_curves(CURVE, m_max=x, ax=AXES)": 2,
    "plot_growth_curves(CURVE, N0=x, ax=AXES)": 2e30,
    "plot_densities(MODEL, between=(x, 1), ax=AXES)": 0,
}
NEVER_VALID = (-1, np.nan, np.inf, 10**400, "many")


@pytest.fixture(scope="module")
def names():
    public = (
        "Spectrum FrequencyList GrowthCurve ZM fit goodness_of_fit population_size bootstrap "
        "Posterior PartitionAdjusted productivity_measures forecast text_needed plot_spectra "
        "plot_growth_curves plot_densities GIGP Lognormal"
    )
    return globals() | {name: getattr(lnre, name) for name in public.split()} | {"AXES": new_axes()}


@pytest.mark.parametrize("call", CALLS)
def test_a_number_past_its_limit_is_refused(names, call):
    is_argument = not any(inside in call for inside in ("[x", "x]", "(x, 1)"))
    long_range = [range(10**12)] if is_argument else []
    for x in (CALLS[call], *NEVER_VALID, *long_range):
        with pytest.raises(lnre.InputError):
            eval(call, names | {"x": x})


@pytest.mark.parametrize("seed", [-1, 0.5, "a"])
def test_a_bad_seed_is_refused(seed):
    for source in (MODEL, SPECTRUM, WORDS, ADJUSTED):
        with pytest.raises(lnre.InputError, match="the seed is"):
            source.sample(10, seed=seed)


def test_the_limits_themselves_are_allowed():
    assert MODEL.EV(1e30) == pytest.approx(MODEL.S)
    assert MODEL.VV(1e30) == MODEL.VVm(2**62, 1e30) == 0
    assert lnre.GrowthCurve.from_tokens(TOKENS, m_max=1000).m_max == 1000
    assert lnre.FrequencyList([10**14 - 5, 5]).sample(10).N == 10
    assert np.isfinite(CURVE.band(level=np.nextafter(1, 0))).all()


@pytest.mark.parametrize(
    ("expected_types", "sizes"),
    [
        (lnre.Lognormal(-7, 12).EV, 30_000),
        (lnre.Spectrum(range(1, 1001), [1] * 1000).EV, 20_000),
        (lambda n: lnre.forecast(SPECTRUM, n / 10)["types"].to_numpy(), 2000),
    ],
    ids=["model", "spectrum", "forecast"],
)
def test_many_sizes_take_little_memory_and_give_what_each_gives_alone(expected_types, sizes):
    n = np.arange(10.0, sizes)
    tracemalloc.start()
    together = expected_types(n)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 120e6
    assert together[::-499] == pytest.approx(expected_types(n[::-499]), rel=1e-12)


@pytest.mark.parametrize("text", [None, "[" * 100_000], ids=["m_max", "nesting"])
def test_a_saved_fit_is_held_to_the_limits(tmp_path, text):
    path = tmp_path / "fit.json"
    lnre.save_model(FIT, path)
    path.write_text(text or json.dumps(json.loads(path.read_text()) | {"m_max": 10**12}))
    with pytest.raises(lnre.InputError, match="no saved model"):
        lnre.load_model(path)
