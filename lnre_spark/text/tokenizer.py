"""The settings that decide what a word is."""

from dataclasses import dataclass, field

from lnre_spark.errors import InputError
from lnre_spark.text.characters import CharacterTable, character_table, unicode_version

TOKENIZERS = ("words", "whitespace")


@dataclass(frozen=True)
class Tokenizer:
    """Small enough to send to every task. Ready tokens ignore it."""

    name: str = "words"
    keep_case: bool = False
    keep_numbers: bool = False
    characters: CharacterTable = field(default_factory=character_table, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.name not in TOKENIZERS:
            raise InputError(f"unknown tokenizer {self.name!r}; use {' or '.join(TOKENIZERS)}")

    @property
    def needs_spaces(self) -> bool:
        """Whether it would take a run of Thai, Lao, Khmer or Burmese for one word."""
        return self.name == "words"

    def fingerprint(self) -> str:
        """Changes whenever the same settings could give other words."""
        return unicode_version() if self.name == "words" else self.name
