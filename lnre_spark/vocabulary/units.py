"""Times and rates, as people type them and as reports show them."""

import datetime
import math
import re

import numpy as np

from lnre_spark.errors import InputError

Time = str | datetime.timedelta
YEAR = 365.25

_DAYS = {"day": 1, "week": 7, "month": YEAR / 12, "year": YEAR}


def parse_days(time: Time, option: str) -> float:
    """Days, from text such as 90d, 2w, 18m, 1y or "6 months"."""
    days = 0.0
    if isinstance(time, datetime.timedelta):
        days = time / datetime.timedelta(1)
    elif match := re.fullmatch(r"(\d*\.?\d+) ?([a-z]+?)s?", str(time).strip().lower()):
        days = sum(float(match[1]) * n for unit, n in _DAYS.items() if unit.startswith(match[2]))
    if days <= 0:
        raise InputError(f"{option} {time} is not a length of time; write 90d, 2w, 18m or 1y")
    return days


def parse_rate(rate: str | float, option: str) -> float:
    """A share between 0 and 1, from 0.02 or "2%"."""
    text = str(rate).strip()
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = math.nan
    if not 0 < share < 1:
        raise InputError(f"{option} {rate} is not between 0 and 100%; write it as 2% or 0.02")
    return share


def duration(days: float) -> str:
    unit = next((unit for unit in ("year", "month", "week") if days >= 2 * _DAYS[unit]), "day")
    number = digits(days / _DAYS[unit], 2)
    return f"{number} {unit}{'s' * (number != '1')}"


def percent(share: float, precision: int = 3) -> str:
    return digits(100 * share, precision) + "%"


def digits(number: float, precision: int) -> str:
    """That many significant digits, never with an exponent."""
    return np.format_float_positional(number + 0.0, precision, fractional=False, trim="-")
