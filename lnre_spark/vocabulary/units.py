"""Times and rates, as people type them and as reports show them."""

import numpy as np

from lnre_spark.settings.numbers import DAYS, Duration, Rate
from lnre_spark.settings.numbers import YEAR as YEAR
from lnre_spark.settings.numbers import Time as Time


def parse_days(time: Time, option: str) -> float:
    return Duration().days(time, option)


def parse_rate(rate: str | float, option: str) -> float:
    return Rate().share(rate, option)


def duration(days: float) -> str:
    unit = next((unit for unit in ("year", "month", "week") if days >= 2 * DAYS[unit]), "day")
    number = digits(days / DAYS[unit], 2)
    return f"{number} {unit}{'s' * (number != '1')}"


def percent(share: float, precision: int = 3) -> str:
    return digits(100 * share, precision) + "%"


def digits(number: float, precision: int) -> str:
    """That many significant digits, never with an exponent."""
    return np.format_float_positional(number + 0.0, precision, fractional=False, trim="-")
