import numpy as np
import pytest

from lnre_spark.corpus.timeline import usual_range

DAILY, YEARLY = list(range(1000, 2000)), list(range(0, 3650, 365))


@pytest.mark.parametrize(
    ("days", "expected"),
    [
        (DAILY, (1000, 1999)),
        ([*DAILY, 2020], (1000, 2020)),
        ([*DAILY, 2400], (1000, 1999)),
        ([-300_000, -5000, *DAILY, 2001, 9000, 60_000], (1000, 2001)),
        ([500, *DAILY], (500, 1999)),  # sparse old text
        ([*DAILY, *range(3000, 3100)], (1000, 3099)),  # a pause
        ([*YEARLY, 5000], (0, 5000)),
        ([*YEARLY, 20_000], (0, 3285)),
        ([1, 2, 9000], (1, 9000)),  # too few to tell
    ],
)
def test_only_a_few_documents_beyond_a_long_gap_are_strays(days, expected):
    assert usual_range(np.array(days), np.ones(len(days), int)) == expected
