"""The options of `ngrams`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lnre_spark.analyses.common_settings import LIST_SIZE, ORDER, WithTestText
from lnre_spark.backoff.cutoffs import Cutoffs, parse_cutoffs
from lnre_spark.errors import InputError
from lnre_spark.settings.declaration import option, switch
from lnre_spark.settings.kinds import (
    Choice,
    Kind,
    Named,
    Several,
    Text,
    WordList,
)
from lnre_spark.settings.numbers import (
    Count,
    Number,
)

if TYPE_CHECKING:
    from lnre_spark.corpus.word_lists import Vocabulary

WHOLE = "all"  # the name of the training set that has all the text
_MODELS, _SETS = "the models", "training sets to put beside the whole"


class _Cutoff(Kind):
    """Text such as 1-2, or its numbers. `parse_cutoffs` checks it against the order."""

    def read(self, value: Any, flag: str) -> str:
        if isinstance(value, str):
            return value
        return (
            "-".join(map(str, Several(Count(0, 999_999_999), most=4).read(value, flag))) or "none"
        )

    def limits(self) -> str:
        return "of whole numbers from 0 to 999,999,999"


@dataclass(frozen=True, kw_only=True)
class Settings(WithTestText):
    purpose = "Weigh n-gram cutoffs and training sets by model size, coverage and perplexity."

    size: int | None = option(
        None, LIST_SIZE, "K", "keep only this many of the most frequent words", group=_MODELS
    )
    vocab: Vocabulary | None = option(
        None, WordList(), "FILE", "keep only the words of this list", group=_MODELS
    )
    order: int = option(3, ORDER, "N", "the words in the longest n-grams", group=_MODELS)
    cutoffs: str | Sequence[str | Sequence[int]] | None = option(
        None,
        Several(_Cutoff(), most=50, least=1),
        "M-N,...",
        "settings such as 1-2, which drops bigrams seen once and trigrams seen up to twice; "
        "by default 0-0,0-1,1-1,1-2",
        group=_MODELS,
    )
    smoothing: str = option(
        "kn", Choice(("kn", "katz")), "NAME", "kn is modified Kneser-Ney", group=_MODELS
    )
    budget: float | None = option(
        None,
        Number(1, 1e15, unit="b"),
        "BYTES",
        "name the best model within, say, 200MB",
        group=_MODELS,
    )
    arpa: bool = switch(False, "write each setting's model as an ARPA file", group=_MODELS)
    srilm_counts: bool = switch(False, "write the counts in SRILM's text format", group=_MODELS)
    compare: Sequence[str] = option(
        (),
        Several(Choice(("amount", "date", "source")), most=10),
        "KINDS",
        "ways to divide the training text",
        group=_SETS,
    )
    train: Mapping[str, str] | Sequence[str] = option(
        (),
        Named(Text(), 50, "new=\"date >= '2020'\""),
        "NAME=SQL",
        "the rows that meet a condition",
        group=_SETS,
    )

    @property
    def cutoff_settings(self) -> list[Cutoffs]:
        return parse_cutoffs(self.cutoffs, self.order)

    @property
    def conditions(self) -> dict[str, str]:
        """The SQL of each training set in `train`, by its name."""
        conditions: dict[str, str] = {}
        pairs: Any = self.train
        for name, condition in pairs:
            if name == WHOLE or name in conditions:
                raise InputError(f"two training sets would be called {name!r}; choose another name")
            conditions[name] = condition.strip()
        return conditions

    def check(self) -> None:
        super().check()
        if self.size is not None and self.vocab is not None:
            raise InputError("--size and --vocab each choose the vocabulary; give one of them")
        _ = self.cutoff_settings, self.conditions  # each refuses what it cannot read
