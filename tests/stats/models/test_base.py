"""Every model against its density, integrated in arbitrary precision, and against zipfR."""

import pickle

import mpmath as mp
import numpy as np
import pytest
from scipy.integrate import trapezoid

from lnre_spark.errors import InputError
from lnre_spark.stats.models.families import FAMILIES
from lnre_spark.stats.models.gigp import GIGP
from lnre_spark.stats.models.goodness import goodness_of_fit
from lnre_spark.stats.models.lognormal import Lognormal
from lnre_spark.stats.models.zipf_mandelbrot import FZM, ZM
from tests.zipfr import reference

USUAL = [ZM(0.5, 0.01), FZM(0.5, 1e-8, 0.01), GIGP(-0.5, 0.01, 0.01), Lognormal(-7, 3)]
EXTREME = [
    ZM(1.38e-11, 0.155),
    FZM(1 - 1e-12, 1e-7, 1e-3),
    FZM(0.3, 3e-5, 3.1e-5),
    GIGP(-0.3, 1e-20, 0.1),
    GIGP(-1e-12, 0.03, 0.1),
    GIGP(-0.5, 800, 1e-7),
    Lognormal(-12, 0.05),
    Lognormal(5, 10),
]


def by_mpmath(model, weight, n):
    """The integral of weight(n p) g(p) dp, from the textbook's density, over x = ln(n p)."""
    cuts = [-8, -3, 0, 2, 3.5, 5, 8]
    if isinstance(model, GIGP):
        gamma, b, c = map(mp.mpf, model.params.values())
        scale = (2 / (b * c)) ** (gamma + 1) / (2 * mp.besselk(gamma + 1, b))
        reach = np.arccosh(1 + 120 / model.B) * np.linspace(-1, 1, 13)
        points = np.log(n * model.B * model.C / 2) + reach

        def g(p):
            return scale * p ** (gamma - 1) * mp.exp(-p / c - b * b * c / (4 * p))
    elif isinstance(model, Lognormal):
        points = np.log(n) + model.mu + model.sigma * np.linspace(-model.sigma - 12, 12, 13)

        def g(p):
            return mp.npdf(mp.log(p), model.mu, model.sigma) / p**2
    else:
        s, A, B = 1 - mp.mpf(model.alpha), mp.mpf(model.A), mp.mpf(model.B)
        points = [mp.log(n * A) if A else -90, mp.log(n * B)]

        def g(p):
            return s / (B**s - A**s) * p ** (s - 2)

    points = sorted([*points, *(x for x in cuts if points[0] < x < points[-1])])
    return float(mp.quad(lambda x: weight(u := mp.exp(x)) * g(u / n) * u / n, points, maxdegree=4))


@pytest.mark.parametrize("model", USUAL + EXTREME, ids=repr)
@mp.workdps(28)
def test_expectations_equal_the_integrals(model, n=100_000):
    assert model.EV(n) == pytest.approx(by_mpmath(model, lambda u: -mp.expm1(-u), n), rel=1e-8)
    for m in 1, 7:
        expected = by_mpmath(model, lambda u, m=m: u**m * mp.exp(-u) / mp.factorial(m), n)
        assert model.EVm(m, n) == pytest.approx(expected, rel=1e-8)


@pytest.mark.slow
@pytest.mark.parametrize("sigma", [0.3, 1, 3, 6, 12])
@pytest.mark.parametrize("n", [1e2, 1e7, 1e13])
@mp.workdps(28)
def test_lognormal_quadrature_far_and_wide(sigma, n):
    model = Lognormal(sigma - np.log(1e6), sigma)
    assert model.EV(n) == pytest.approx(by_mpmath(model, lambda u: -mp.expm1(-u), n), rel=1e-7)
    for m in 1, 2, 30:
        expected = by_mpmath(model, lambda u, m=m: u**m * mp.exp(-u) / mp.factorial(m), n)
        assert model.EVm(m, n) == pytest.approx(expected, rel=1e-7, abs=1e-15)


def test_equals_zipfr_at_its_parameters(shared):
    for _, spectrum, zipfr in reference(shared):
        for name, theirs in zipfr["fits"].items():
            if "failed" in theirs:
                continue
            model, n = FAMILIES[name](**theirs["params"]), theirs["sizes"]
            test = goodness_of_fit(model, spectrum, estimated=len(model.params))
            ours = {"EV": model.EV(n), "VV": model.VV(n), "EV1": model.EVm(1, n), "S": model.S}
            ours |= {"VV1": model.VVm(1, n), "EVm_at_N": model.EVm(range(1, 16), spectrum.N)}
            ours |= {"X2": test.X2, "df": test.df}
            # zipfR's EV cancels to five digits at such an alpha; mpmath checks ours, above.
            close = 1e-5 if model.params.get("alpha", 1) < 1e-10 else 1e-6
            for key, value in ours.items():
                assert value == pytest.approx(np.array(theirs[key], float), rel=close, abs=1e-8)


def test_gigp_is_finite_where_zipfr_overflows():
    model = GIGP(-0.5, 0.01, 0.01)
    assert model.EVm([94, 152], [1e3, 1e6]) == pytest.approx([2.67669e-5, 2.99761], rel=1e-5)


@pytest.mark.parametrize("model", [*USUAL, GIGP(-0.3, 1e-20, 0.01)], ids=repr)
def test_the_classes_add_up_to_the_types_and_tokens(model, n=1000):
    m = np.arange(1, 3000 if not isinstance(model, Lognormal) else 20000)
    n = n if not isinstance(model, Lognormal) else 0.001
    assert model.EVm(m, n).sum() == pytest.approx(model.EV(n), rel=1e-8)
    assert model.EVm(m, n) @ m == pytest.approx(n, rel=1e-8)


@pytest.mark.parametrize("model", USUAL + EXTREME, ids=repr)
def test_sound_at_every_size(model):
    n = np.append(0, np.geomspace(1e-3, 1e15, 40))
    curve = model.growth_curve(n, m_max=3)  # refuses NaN, negative values and a fall
    assert curve.V[0] == 0
    assert (np.minimum(n, model.S) * (1 + 1e-7) >= curve.V).all()
    assert isinstance(model.EV(10), float)


@pytest.mark.parametrize("model", USUAL, ids=repr)
def test_distributions_are_the_integrals_of_the_densities(model):
    x = np.linspace(-6, -3, 3001)
    types = trapezoid(model.type_density(10**x, log10=True), x)
    mass = trapezoid(model.token_density(10**x), 10**x)
    assert model.types_above(1e-6) - model.types_above(1e-3) == pytest.approx(types, rel=1e-5)
    assert model.mass_below(1e-3) - model.mass_below(1e-6) == pytest.approx(mass, rel=1e-5)
    assert (model.types_above(0), model.mass_below(1e9)) == pytest.approx((model.S, 1))
    x = np.linspace(-20, 6, 260_001)
    squares = trapezoid(10**x * model.token_density(10**x, log10=True), x)
    assert model.repeat_rate == pytest.approx(squares, rel=1e-3)


@pytest.mark.parametrize("model", USUAL + EXTREME, ids=repr)
def test_quantiles_invert_the_distributions(model):
    shares, ranks = np.array([1e-6, 0.3, 0.9]), np.array([0.5, 10, 50])
    assert model.mass_below(model.probability_at_mass(shares)) == pytest.approx(shares, rel=1e-6)
    assert model.types_above(model.probability_at_rank(ranks)) == pytest.approx(ranks, rel=1e-6)
    assert pickle.loads(pickle.dumps(model)) == model


def test_no_rank_is_rarer_than_the_rarest_type():
    assert FZM(0.5, 1e-8, 0.01).probability_at_rank(1e9) == pytest.approx(1e-8)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ZM(1, 0.1), "0 < alpha < 1"),
        (lambda: FZM(0.5, 0.2, 0.1), "needs A < B"),
        (lambda: GIGP(-0.5, np.nan, 1), "B is nan"),
        (lambda: USUAL[0].EV(-1), "sample size is -1"),
        (lambda: USUAL[0].EVm(0, 10), "m is 0"),
        (lambda: USUAL[0].probability_at_mass(95), "share is 95"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(InputError, match=message):
        make()
