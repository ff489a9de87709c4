"""Option values as people type them."""

import argparse
import math
import re

_SUFFIXES = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9, "g": 10**9, "t": 10**12}


def count(text: str) -> int:
    """A positive whole number, such as 20000, 20,000, 20k or 2e4."""
    digits = text.strip().lower().replace("_", "")
    if re.fullmatch(r"\d{1,3}(,\d{3})+", digits):
        digits = digits.replace(",", "")
    if match := re.fullmatch(r"(\d+\.?\d*(?:e\+?\d+)?) ?([kmbgt]?)", digits):
        value = float(match[1]) * _SUFFIXES[match[2]]
        ambiguous = re.fullmatch(r"\d{1,3}\.\d{3}", digits)  # 20.000
        if 1 <= value < math.inf and math.isclose(value, round(value)) and not ambiguous:
            return round(value)
    raise argparse.ArgumentTypeError(f"{text!r} is not a count; write it as in 20000, 20k or 2e4")


def items(text: str) -> list[str]:
    """A comma-separated list. Commas inside brackets do not separate."""
    return [item.strip() for item in re.split(r",(?![^(]*\))", text) if item.strip()]
