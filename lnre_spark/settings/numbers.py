"""The kinds of option that are numbers, as people type them. Each has its limits."""

import contextlib
import datetime
import math
import re
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

from lnre_spark.settings.kinds import Kind, refusal

Size = str | float
Time = str | datetime.timedelta

YEAR = 365.25
DAYS = {"day": 1, "week": 7, "month": YEAR / 12, "year": YEAR}

_SUFFIXES = {"k": 10**3, "m": 10**6, "b": 10**9, "g": 10**9, "t": 10**12}
_FEWEST_BARE_TOKENS = 1001
_LONGEST_TEXT = 100


def as_number(value: Any) -> float:
    """A number, or text such as 20000, 20,000, 20k or 2e4. Anything else is NaN."""
    if isinstance(value, str) and len(value) <= _LONGEST_TEXT:
        text = value.strip().lower().replace("_", "")
        if re.fullmatch(r"\d{1,3}(,\d{3})+", text):
            text = text.replace(",", "")
        if match := re.fullmatch(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?) ?([kmbgt]?)", text):
            return float(match[1]) * _SUFFIXES.get(match[2], 1)
    elif isinstance(value, Real | Decimal) and not isinstance(value, bool):
        with contextlib.suppress(OverflowError):
            return float(value)
    return math.nan


def _without(value: Any, unit: str) -> Any:
    return value.strip().lower().removesuffix(unit) if isinstance(value, str) else value


def _plain(number: float) -> str:
    if abs(number) >= 1e12:
        return f"{number:g}".replace("+", "")
    return f"{number:,f}".rstrip("0").removesuffix(".")


@dataclass(frozen=True)
class Number(Kind):
    """`unit` may follow it, as in 3x."""

    least: float
    most: float
    unit: str = ""

    def read(self, value: Any, flag: str) -> float:
        number = as_number(_without(value, self.unit))
        if not self.least <= number <= self.most:
            raise refusal(flag, value, f"is not {self.limits()}; give one in that range")
        return number

    def limits(self) -> str:
        return f"a number from {_plain(self.least)} to {_plain(self.most)}"


class Count(Number):
    def read(self, value: Any, flag: str) -> int:
        if isinstance(value, str) and re.fullmatch(r"\d{1,3}\.\d{3}", value.strip()):
            raise refusal(flag, value, "is ambiguous; write it as in 20000, 20k or 2e4")
        number = super().read(value, flag)
        if not math.isclose(number, round(number), rel_tol=1e-15):  # 1.1k is 1100.0000000000002
            raise refusal(flag, value, f"is not {self.limits()}; round it")
        return round(number)

    def limits(self) -> str:
        return f"a whole number from {_plain(self.least)} to {_plain(self.most)}"


@dataclass(frozen=True)
class Rate(Kind):
    """Kept as it was given, such as "2%" or 0.02; `share` gives the number."""

    may_be_zero: bool = False

    def read(self, value: Any, flag: str) -> Any:
        self.share(value, flag)
        return value

    def share(self, value: Any, flag: str) -> float:
        share = as_number(_without(value, "%"))
        if isinstance(value, str) and "%" in value:
            share /= 100
        if not (1e-9 <= share < 1 or (share == 0 and self.may_be_zero)):
            raise refusal(flag, value, f"is not {self.limits()}; write it as 2% or 0.02")
        return share

    def limits(self) -> str:
        return f"a rate from {'0' if self.may_be_zero else '0.0000001%'} to under 100%"


class Duration(Kind):
    """Kept as it was given, such as 90d, 2w, 18m, 1y or "6 months"; `days` gives the number."""

    def read(self, value: Any, flag: str) -> Any:
        self.days(value, flag)
        return value

    def days(self, value: Any, flag: str) -> float:
        days = math.nan
        if isinstance(value, datetime.timedelta):
            days = value / datetime.timedelta(1)
        elif isinstance(value, str) and len(value) <= _LONGEST_TEXT:
            match = re.fullmatch(r"(\d*\.?\d+) ?([a-z]+?)s?", value.strip().lower())
            for unit, length in DAYS.items():
                if match and unit.startswith(match[2]):
                    days = float(match[1]) * length
        if not 0.01 <= days <= 10_000 * YEAR:
            raise refusal(flag, value, f"is not {self.limits()}; write 90d, 2w, 18m or 1y")
        return days

    def limits(self) -> str:
        return "a length of time from 0.01 days to 10,000 years"


class ParsedSize(NamedTuple):
    number: float
    is_multiple: bool

    def tokens(self, corpus_tokens: float) -> float:
        return self.number * corpus_tokens if self.is_multiple else self.number


class TextSize(Kind):
    """Kept as it was given: a multiple of the corpus (10x) or a number of tokens (500M, 5e8)."""

    def read(self, value: Any, flag: str) -> Any:
        self.parse(value, flag)
        return value

    def parse(self, value: Any, flag: str) -> ParsedSize:
        text = value.strip().lower().replace("×", "x") if isinstance(value, str) else ""
        if text.endswith("x"):
            size = ParsedSize(as_number(text.removesuffix("x")), is_multiple=True)
            is_allowed = 1e-6 <= size.number <= 1e9
        else:
            size = ParsedSize(as_number(value), is_multiple=False)
            is_allowed = 1 <= size.number <= 1e15
        if text[-1:].isdigit() and 0 < size.number < _FEWEST_BARE_TOKENS:
            step = (
                f"write {text}x for a multiple of the corpus, or {size.number / 1e3:g}k for tokens"
            )
            raise refusal(flag, value, f"is ambiguous; {step}")
        if not is_allowed:
            raise refusal(flag, value, f"is not {self.limits()}; write it as in 10x, 500M or 5e8")
        return size

    def limits(self) -> str:
        return "a size from 1 to 1e15 tokens, or from 1e-6x to 1e9x"


def parse_size(size: Size) -> ParsedSize:
    return TextSize().parse(size, "--at")
