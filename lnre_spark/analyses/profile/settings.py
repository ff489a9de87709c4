"""The options of `profile`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from lnre_spark.analyses.common_settings import SIZES
from lnre_spark.settings.declaration import JobSettings, option
from lnre_spark.settings.numbers import (
    ParsedSize,
    Size,
    parse_size,
)


@dataclass(frozen=True, kw_only=True)
class Settings(JobSettings):
    purpose = "Count a corpus's words, fit models and forecast its vocabulary."

    at: Size | Sequence[Size] = option(
        ("2x", "10x", "100x"),
        SIZES,
        "SIZES",
        "sizes to forecast, as multiples or tokens, such as 3x,500M",
    )

    @property
    def sizes(self) -> list[ParsedSize]:
        return [parse_size(size) for size in SIZES.read(self.at, "--at")]
