import datetime

import pytest

from lnre_spark import InputError
from lnre_spark.settings.numbers import Duration, Rate
from lnre_spark.vocabulary.units import duration, percent


@pytest.mark.parametrize(
    ("text", "days"),
    [("90d", 90), ("2 weeks", 14), ("12m", 365.25), ("0.5Y", 182.625), (datetime.timedelta(3), 3)],
)
def test_times(text, days):
    assert Duration().days(text, "--window") == days


@pytest.mark.parametrize("text", ["30", 30, "0d", "-1y", "5 minutes", "y", ""])
def test_unclear_times_are_refused(text):
    with pytest.raises(InputError, match="length of time"):
        Duration().days(text, "--window")


def test_rates():
    assert Rate().share("2%", "--leak") == Rate().share(0.02, "--leak") == 0.02
    for text in ("2", "0", "100%", "nan", "low"):
        with pytest.raises(InputError, match="write it as 2%"):
            Rate().share(text, "--leak")


def test_showing():
    assert [duration(days) for days in (1, 21, 100, 1000)] == [
        "1 day", "3 weeks", "3.3 months", "2.7 years",
    ]  # fmt: skip
    assert [percent(share) for share in (0.019213, -0.0, 12.34)] == ["1.92%", "0%", "1230%"]
