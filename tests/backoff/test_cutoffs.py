import pytest

from lnre_spark import InputError
from lnre_spark.backoff.cutoffs import parse_cutoffs


@pytest.mark.parametrize(
    ("given", "order", "expected"),
    [
        (None, 3, [(0, 0), (0, 1), (1, 1), (1, 2)]),
        (None, 2, [(0,), (1,)]),
        (None, 1, [()]),
        ("0-1, 1–2,0-1", 3, [(0, 1), (1, 2)]),
        ([(0, 1, 1), "1-1-10"], 4, [(0, 1, 1), (1, 1, 10)]),
        ([0, 3], 2, [(0,), (3,)]),
    ],
)
def test_settings(given, order, expected):
    assert parse_cutoffs(given, order) == expected


@pytest.mark.parametrize(
    ("given", "message"),
    [("2-1", "as in 1-2"), ("1", "order 2, not 3"), ("a-b", "whole numbers"), ([], "empty")],
)
def test_bad_settings_name_the_cause(given, message):
    with pytest.raises(InputError, match=message):
        parse_cutoffs(given, 3)
