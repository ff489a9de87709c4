"""The kinds of value that an option can take, other than numbers."""

import abc
import contextlib
import datetime
import itertools
import os
import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar

from lnre_spark.errors import InputError
from lnre_spark.files.secrets import without_secrets

MOST_WORDS = 10_000_000  # the driver holds a word list
_LONGEST_READ, _LONGEST_SHOWN = 5000, 80


class Kind(abc.ABC):
    """Reads an option's value from Python or from the command line's text."""

    repeats: ClassVar[bool] = False  # whether the flag may be given again for a further item

    @abc.abstractmethod
    def read(self, value: Any, flag: str) -> Any:
        """The value in its usual form, or an InputError. Reading it again changes nothing."""

    def limits(self) -> str:
        """What is allowed, for help and the reference."""
        return ""

    def words(self) -> tuple[str, ...]:
        """The plain words that are known values."""
        return ()

    def recorded(self, value: Any) -> Any:
        """The value as summary.json has it."""
        return value


def refusal(flag: str, value: Any, fault: str) -> InputError:
    """As in "--size 0 is not a whole number", however large or strange the value."""
    if isinstance(value, int) and value.bit_length() > 64:
        return InputError(f"{flag} is a number of over 19 digits, which {fault}")
    if isinstance(value, str):
        shown = without_secrets(value[:_LONGEST_READ])  # first, or half a secret might remain
        if len(shown) > _LONGEST_SHOWN:
            shown = shown[:_LONGEST_SHOWN] + "..."
        return InputError(f"{flag} {shown!r} {fault}")
    if isinstance(value, Real | None):
        return InputError(f"{flag} {value} {fault}")
    return InputError(f"{flag} is of type {type(value).__name__}, which {fault}")


def is_collection(value: Any) -> bool:
    """Whether `value` has items of its own: text and tables do not count."""
    if isinstance(value, str | bytes) or getattr(value, "shape", None) == ():
        return False
    return isinstance(value, Iterable) and not hasattr(value, "columns")


class Switch(Kind):
    def read(self, value: Any, flag: str) -> bool:
        if not (isinstance(value, Hashable) and value in {True, False}):
            name = flag.removeprefix("--").replace("-", "_")
            raise InputError(f"{name}= is a switch; give True or False")
        return bool(value)


@dataclass(frozen=True)
class Text(Kind):
    known: tuple[str, ...] = ()

    def read(self, value: Any, flag: str) -> str:
        if not isinstance(value, str):
            raise refusal(flag, value, "is not text; give a string")
        return value

    def words(self) -> tuple[str, ...]:
        return self.known


@dataclass(frozen=True)
class Choice(Kind):
    names: tuple[str, ...]

    def read(self, value: Any, flag: str) -> str:
        if not isinstance(value, str) or value.lower() not in self.names:
            raise refusal(flag, value, f"is unknown; use {self.limits()}")
        return value.lower()

    def limits(self) -> str:
        return f"one of {', '.join(self.names)}"

    def words(self) -> tuple[str, ...]:
        return self.names


class Date(Kind):
    """Kept as it was given; `parse_date` gives the day."""

    def read(self, value: Any, flag: str) -> Any:
        parse_date(value, flag)
        return value

    def limits(self) -> str:
        return "a day, month or year up to 9999"


def parse_date(value: datetime.date | str | int, flag: str) -> datetime.date:
    """An ISO date, or the first day of a month or year."""
    if isinstance(value, datetime.datetime) and value == value:  # pandas' NaT equals nothing
        return (value.astimezone(datetime.UTC) if value.tzinfo else value).date()
    with contextlib.suppress(ValueError):
        if match := re.fullmatch(r"(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?", str(value).strip()):
            return datetime.date(*(int(part or 1) for part in match.groups()))
    raise refusal(flag, value, "is not a date; write year-month-day, as in 2024-01-31")


class Path(Kind):
    def read(self, value: Any, flag: str) -> Any:
        if not isinstance(value, str | os.PathLike) or not os.fspath(value):
            raise refusal(flag, value, "is not a path or URI; give one")
        return value

    def recorded(self, value: Any) -> str:
        return os.fspath(value)


class WordList(Path):
    """A file of words, or the words themselves."""

    def read(self, value: Any, flag: str) -> Any:
        if isinstance(value, str | os.PathLike):
            return super().read(value, flag)
        if not is_collection(value):
            raise refusal(flag, value, "is not a word list; give a file or a list of strings")
        is_arrow = hasattr(value, "to_pylist")
        words = _at_most(value.to_pylist() if is_arrow else value, MOST_WORDS, flag)
        for word in words:
            if not isinstance(word, str | None):
                raise refusal(f"a word in {flag}", word, "is not text; give strings")
        return words

    def limits(self) -> str:
        return f"a list of up to {MOST_WORDS:,} words"

    def recorded(self, value: Any) -> str:
        return os.fspath(value) if isinstance(value, str | os.PathLike) else "list"


class OtherCorpus(Path):
    """A location, a Corpus or a Spark DataFrame, which are told without importing pyspark."""

    def read(self, value: Any, flag: str) -> Any:
        if isinstance(value, str | os.PathLike):
            return super().read(value, flag)
        if not hasattr(type(value), "sparkSession") and not hasattr(type(value), "spark"):
            raise refusal(flag, value, "is no corpus; give a path, a Corpus or a Spark DataFrame")
        return value

    def recorded(self, value: Any) -> str:
        if isinstance(value, str | os.PathLike):
            return os.fspath(value)
        return value.name if hasattr(type(value), "name") else "DataFrame"


@dataclass(frozen=True)
class Several(Kind):
    """A list, one item alone, or text with commas between the items."""

    item: Kind
    most: int
    least: int = 0

    def read(self, value: Any, flag: str) -> Any:
        if isinstance(value, str):
            value = split_at_commas(value)
        items = _at_most(value, self.most, flag) if is_collection(value) else [value]
        if len(items) < self.least:
            raise InputError(f"{flag} is empty; give at least {self.least}")
        return [self.item.read(item, flag) for item in items]

    def limits(self) -> str:
        each = self.item.limits()
        return f"up to {self.most:,}, each {each}" if each else f"up to {self.most:,}"

    def words(self) -> tuple[str, ...]:
        return self.item.words()


@dataclass(frozen=True)
class Named(Kind):
    """A mapping, pairs, or texts such as NAME=VALUE. They become a list of pairs."""

    repeats = True

    item: Kind
    most: int
    example: str

    def read(self, value: Any, flag: str) -> list[tuple[str, Any]]:
        if isinstance(value, Mapping):
            value = value.items()
        entries = _at_most(value, self.most, flag) if is_collection(value) else [value]
        return [self._pair(entry, flag) for entry in entries]

    def _pair(self, entry: Any, flag: str) -> tuple[str, Any]:
        name, value = "", ""
        if isinstance(entry, str):
            name, _, value = entry.partition("=")
        elif isinstance(entry, tuple | list) and len(entry) == 2:
            name, value = str(entry[0]), entry[1]
        name = name.strip()
        is_comparison = name.endswith(("<", ">", "!"))  # a condition, as in year >= 2020
        if not name or is_comparison or (isinstance(value, str) and not value):
            raise refusal(
                flag, entry, f"lacks a name or value; write it as in {flag} {self.example}"
            )
        return name, self.item.read(value, flag)

    def limits(self) -> str:
        each = self.item.limits()
        return f"up to {self.most:,}, each {each}" if each else f"up to {self.most:,}"

    def recorded(self, value: list[tuple[str, Any]]) -> dict[str, Any]:
        return {name: self.item.recorded(inner) for name, inner in value}


def split_at_commas(text: str) -> list[str]:
    """Commas inside brackets or quotes do not separate."""
    items, depth = [""], 0
    for piece in re.findall(r"""'[^']*'|"[^"]*"|`[^`]*`|[^,()'"`]+|.""", text):
        if piece == "(":
            depth += 1
        elif piece == ")":
            depth -= 1
        if piece == "," and depth <= 0:
            items.append("")
        else:
            items[-1] += piece
    return [item.strip() for item in items if item.strip()]


def _at_most(values: Iterable[Any], most: int, flag: str) -> list[Any]:
    """All the items, without going through an endless supply."""
    items = list(itertools.islice(values, most + 1))
    if len(items) > most:
        raise InputError(f"{flag} has over {most:,} items; give fewer")
    return items
