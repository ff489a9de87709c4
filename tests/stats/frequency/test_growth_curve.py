from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lnre_spark.errors import InputError
from lnre_spark.stats.frequency.growth_curve import GrowthCurve
from lnre_spark.stats.frequency.spectrum import Spectrum
from lnre_spark.stats.models.gigp import GIGP
from tests.zipfr import shipped


@given(st.lists(st.integers(0, 9), max_size=40), st.integers(1, 9), st.booleans())
def test_equals_a_count_of_each_prefix(tokens, number, by_size):
    curve = GrowthCurve.from_tokens(
        tokens, m_max=2, **{"step_size" if by_size else "steps": number}
    )
    assert curve.N[-1] == len(tokens)
    for n, V, V1, V2 in curve.to_pandas().itertuples(index=False):
        counts = list(Counter(tokens[:n]).values())
        assert (len(counts), counts.count(1), counts.count(2)) == (V, V1, V2)


def test_interpolated():
    curve = GrowthCurve.interpolated(Spectrum([1, 2], [4, 2]), [4, 8])
    assert [*curve.V, *curve.Vm(1)] == pytest.approx([3.5, 6, 3, 4])


def test_file_has_zipfrs_columns_and_reads_back(tmp_path):
    curve = GIGP(-0.5, 0.01, 0.01).growth_curve([0, 1e3, 1e5], m_max=2)
    curve.write(tmp_path / "a.vgc")
    assert (tmp_path / "a.vgc").read_text().startswith("N\tV\tVV\tV1\tVV1\tV2\tVV2\n")
    assert GrowthCurve.read(tmp_path / "a.vgc") == curve


def test_reads_zipfrs_curve(shared):
    curve, whole = GrowthCurve.read(shared / "zipfr/ItaUltra.vgc"), shipped(shared, "ItaUltra")
    assert (curve.N[-1], curve.V[-1], curve.Vm(1)[-1]) == (whole.N, whole.V, whole.Vm(1))


def test_band():
    low, high = GrowthCurve([10], [5], VV=[4]).band()
    assert [*low, *high] == pytest.approx([5 - 3.92, 5 + 3.92], abs=1e-3)


def test_refusals(tmp_path):
    (tmp_path / "a.vgc").write_text("N,V\n10,5\n20,4\n")
    with pytest.raises(InputError, match=r"a\.vgc: V falls after 5"):
        GrowthCurve.read(tmp_path / "a.vgc")
    with pytest.raises(InputError, match="variances are missing"):
        GrowthCurve([10], [5], [[3]], VV=[1])
    with pytest.raises(InputError, match="no V1"):
        GrowthCurve([10], [5]).Vm(1)
