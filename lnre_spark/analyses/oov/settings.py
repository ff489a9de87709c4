"""The options of `oov`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from lnre_spark.analyses.common_settings import LIST_SIZE, WithTestText
from lnre_spark.settings.declaration import option
from lnre_spark.settings.kinds import (
    WordList,
)

if TYPE_CHECKING:
    from lnre_spark.corpus.word_lists import Vocabulary


@dataclass(frozen=True, kw_only=True)
class Settings(WithTestText):
    purpose = (
        "Find out which data is worth having: OOV rates by season, amount, recency and source."
    )

    size: int | None = option(
        None,
        LIST_SIZE,
        "K",
        "the size of the lists; by default one that covers about 98% of the training text",
    )
    vocab: Vocabulary | None = option(
        None, WordList(), "FILE", "also score this word list, best word first"
    )
