"""The settings that decide what a word is."""

import importlib
from dataclasses import dataclass, field

from lnre_spark.errors import InputError
from lnre_spark.text.tokenizers import TOKENIZERS
from lnre_spark.text.tokenizers.splitter import Splitter


@dataclass(frozen=True)
class Tokenizer:
    """Small enough to send to every task. Ready tokens ignore it."""

    name: str = "words"
    keep_case: bool = False
    keep_numbers: bool = False
    splitter: Splitter = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.name not in TOKENIZERS:
            raise InputError(f"unknown tokenizer {self.name!r}; use {' or '.join(TOKENIZERS)}")
        module = importlib.import_module(f"lnre_spark.text.tokenizers.{self.name}")
        object.__setattr__(self, "splitter", module.SPLITTER())

    @property
    def needs_spaces(self) -> bool:
        """Whether it would take a run of Thai, Lao, Khmer or Burmese for one word."""
        return self.splitter.needs_spaces

    def fingerprint(self) -> str:
        """Changes whenever the same settings could give other words."""
        return self.splitter.fingerprint()

    def respell(self, text: str) -> str:
        """`text` with the characters that it would have inside a word. Nothing is split."""
        return self.splitter.respell(text, self.keep_case)
