"""The options of `counts`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lnre_spark.analyses.common_settings import ORDER, SLICES, WithTestText
from lnre_spark.errors import InputError
from lnre_spark.settings.declaration import option
from lnre_spark.settings.kinds import (
    WordList,
)
from lnre_spark.settings.numbers import (
    Duration,
    Time,
)

if TYPE_CHECKING:
    from lnre_spark.corpus.word_lists import Vocabulary


@dataclass(frozen=True, kw_only=True)
class Settings(WithTestText):
    purpose = "Count words or n-grams by period, source or any column."

    by: Sequence[str] = option(
        (),
        SLICES,
        "SLICES",
        "day, week, month, year, month_of_year, source or any columns, such as month,source",
    )
    half_life: Time | None = option(
        None, Duration(), "TIME", "add counts weighted by recency, such as 1y or 90d"
    )
    order: int = option(1, ORDER, "N", "count n-grams of this many words")
    vocab: Vocabulary | None = option(
        None,
        WordList(),
        "FILE",
        "add the OOV curve of this list, best word first, on the test text",
    )

    @property
    def half_life_days(self) -> float | None:
        return None if self.half_life is None else Duration().days(self.half_life, "--half-life")

    def check(self) -> None:
        super().check()
        if self.vocab is None and (self.test is not None or self.test_from is not None):
            raise InputError("a test text is for scoring a list; give --vocab, or use the oov job")
