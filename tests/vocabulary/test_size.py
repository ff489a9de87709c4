import dataclasses

import numpy as np
import pytest

from lnre_spark import InputError
from lnre_spark.analyses.vocab.settings import Settings
from lnre_spark.vocabulary.size import Slopes, optimal_sizes


def test_the_papers_experiments_give_its_slopes():
    found = Settings(experiments="20k,58k,0.6,1.79,1.55").recognizer
    assert [round(slope, 2) for slope in dataclasses.astuple(found)] == [0.16, 0.39, 1.2]
    assert Settings(slopes=["0.16", "0.39", 1.2]).recognizer == Settings().recognizer == Slopes()


def test_the_optimum_is_where_the_slopes_cancel():
    sizes = np.arange(1000, 400_000, 100)
    best = optimal_sizes(Slopes().project(sizes, 500 / sizes)).set_index("confusability")
    # 1.2 * 100 * 500 / K has the slope -60,000 / K².
    assert best["size"]["linear"] == pytest.approx((60_000 / 0.16e-4) ** 0.5, abs=100)
    assert best["size"]["logarithmic"] == pytest.approx(60_000 * np.log(2) / 0.39, abs=100)
    assert best["size"]["linear"] < best["size"]["midway"] < best["size"]["logarithmic"]
    lowest = 2 * (60_000 * 0.16e-4) ** 0.5
    flat = sorted(np.roots([0.16e-4, -lowest - 0.05, 60_000]))
    assert list(best.loc["linear", ["flat_from", "flat_to"]]) == pytest.approx(flat, abs=100)


@pytest.mark.parametrize(
    ("slopes", "experiments"),
    [("1,2", None), ("1,2,x", None), ("1,0,2", None), (None, "58k,20k,1,1,1"), ("1,1,1", "1")],
)
def test_bad_slopes(slopes, experiments):
    with pytest.raises(InputError, match=r"slopes=|experiments="):
        Settings(slopes=slopes, experiments=experiments)
