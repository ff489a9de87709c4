"""The options that every corpus job takes."""

import dataclasses
import difflib
from typing import Any

from lnre_spark.errors import InputError


@dataclasses.dataclass(frozen=True)
class Options:
    """See `Corpus` for their meaning."""

    text: str = "text"
    date: str | None = None
    date_format: str | None = None
    source: str | None = None
    id: str | None = None
    where: str | None = None
    dedup: bool = False
    tokenizer: str = "words"
    keep_case: bool = False
    keep_numbers: bool = False
    encoding: str = "utf-8"

    def changed(self, **changes: Any) -> "Options":
        for name in changes.keys() - NAMES:
            close = difflib.get_close_matches(name, NAMES, 1)
            step = f"did you mean {close[0]!r}?" if close else f"use {', '.join(NAMES)}"
            raise InputError(f"a corpus has no option {name!r}; {step}")
        return dataclasses.replace(self, **changes)


NAMES = tuple(field.name for field in dataclasses.fields(Options))
