"""Corpus sizes as people write them."""

import math
import re
from typing import NamedTuple

from lnre_spark.errors import InputError

Size = str | float

_UNITS = {"": 1, "x": 1, "k": 1e3, "m": 1e6, "b": 1e9, "g": 1e9, "t": 1e12}
_FEWEST_BARE_TOKENS = 1001


class ParsedSize(NamedTuple):
    number: float
    is_multiple: bool

    def tokens(self, corpus_tokens: float) -> float:
        return self.number * corpus_tokens if self.is_multiple else self.number


def parse_size(size: Size) -> ParsedSize:
    """A multiple of the corpus (10x) or a number of tokens (500M, 5e8)."""
    text = str(size).strip().lower().replace("×", "x").replace("_", "")
    match = re.fullmatch(r"(\d*\.?\d+(?:e\+?\d+)?) ?([xkmbgt]?)", text)
    if match is None or not 0 < float(match[1]) < math.inf:
        raise InputError(f"cannot read the size {size!r}; write it as in 10x, 500M or 5e8")
    number = float(match[1]) * _UNITS[match[2]]
    if isinstance(size, str) and not match[2] and number < _FEWEST_BARE_TOKENS:
        raise InputError(
            f"the size {size} is ambiguous; write {size}x for a multiple of the corpus, "
            f"or {number / 1e3:g}k for tokens"
        )
    return ParsedSize(number, match[2] == "x")
