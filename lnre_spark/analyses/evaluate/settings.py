"""The options of `evaluate`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lnre_spark.analyses.common_settings import ORDER
from lnre_spark.errors import InputError
from lnre_spark.settings.declaration import JobSettings, option, switch
from lnre_spark.settings.kinds import (
    Choice,
    Several,
)
from lnre_spark.settings.numbers import (
    Count,
    Number,
)

if TYPE_CHECKING:
    from lnre_spark.evaluation.methods import Method

LEAST_TRAINING = 200
POOL_TOKENS = 120_000_000  # the most that is drawn
SPARE = 1.1  # the share drawn is random, and must not fall short
METHOD_NAMES = (
    "zm",
    "fzm",
    "gigp",
    "lognormal",
    "echo-zm",
    "echo-fzm",
    "echo-gigp",
    "echo-lognormal",
    "partition-gigp",
    "heaps",
    "good-toulmin",
    "forecast",
)


class _Methods(Several):
    """In Python, also a mapping from names to functions."""

    def read(self, value: Any, flag: str) -> Any:
        if not isinstance(value, Mapping) or not value:
            return super().read(value, flag)
        if len(value) > self.most or not all(map(callable, value.values())):
            raise InputError(f"--methods as a mapping takes up to {self.most} names and functions")
        return dict(value)

    def recorded(self, value: Any) -> list[str]:
        return list(value)


@dataclass(frozen=True, kw_only=True)
class Settings(JobSettings):
    purpose = "Test the forecast and the published methods on held-out parts of a corpus."

    factors: Sequence[float] = option(
        (1, 2, 3),
        Several(Number(0.001, 10_000, unit="x"), most=100, least=1),
        "LIST",
        "sizes to predict, as multiples of the training size",
    )
    samples: int = option(
        20,
        Count(1, 1000),
        "N",
        "how many samples; they share no document if the corpus is large enough",
    )
    training: int | None = option(
        None,
        Count(LEAST_TRAINING, 50_000_000),
        "TOKENS",
        "the training size; by default 1M, or what the corpus has room for",
    )
    methods: Sequence[str] | Mapping[str, Method] | None = option(
        None,
        _Methods(Choice(METHOD_NAMES), most=100, least=1),
        "LIST",
        "the methods to test; by default all",
    )
    chronological: bool = switch(False, "train on each sample's earliest documents")
    control: bool = switch(True, "repeat everything with the words in random order")
    order: int = option(1, ORDER, "N", "count n-grams of this many words; sizes are then n-grams")
    seed: int = option(0, Count(0, 2**32 - 1), "N", "draw other samples")

    def check(self) -> None:
        if self.training is None:
            return
        from lnre_spark.evaluation.splits import room_for  # too slow for help

        tokens = self.training * room_for(max(self.factors))
        if tokens > POOL_TOKENS / SPARE:
            raise InputError(
                f"one sample would take {tokens:,.0f} tokens, above the limit of "
                f"{POOL_TOKENS / SPARE:,.0f}; lower --training or --factors"
            )
