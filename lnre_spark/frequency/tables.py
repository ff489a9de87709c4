"""Tables with a header, as zipfR writes them and as spreadsheets save them."""

from __future__ import annotations

import csv
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lnre_spark.errors import InputError
from lnre_spark.files.paths import Location
from lnre_spark.frequency.arrays import LARGEST_COUNT, Array
from lnre_spark.frequency.text_files import read_lines, write_lines

_NUMBER = re.compile(r"\+?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")


@dataclass(frozen=True)
class Table:
    """Cells as text, by column name in lower case, with the line on which each row stands."""

    path: Location
    lines: Sequence[int]
    columns: Mapping[str, Sequence[str]]

    def __contains__(self, name: str) -> bool:
        return name.lower() in self.columns

    def numbers(self, name: str, *, least: int = 0, whole: bool = False) -> Array:
        """A column of numbers; a cell that holds anything else is refused by its line."""
        cells = [cell.strip() for cell in self.columns[name.lower()]]
        values: list[float] = []
        for row, cell in enumerate(cells):
            value = int(cell) if cell.isdecimal() else _number(cell)
            if not least <= value <= LARGEST_COUNT or (whole and value % 1):
                kind = "a whole number" if whole else "a number"
                step = f"write {kind} of at least {least}, without thousands separators"
                raise self.error(row, f"{name} is {cell[:40]!r}; {step}")
            values.append(value)
        dotted = [row for row, cell in enumerate(cells) if "." in cell]
        if 0 < len(dotted) < len(cells) and all(_THOUSANDS.fullmatch(cells[r]) for r in dotted):
            step = "remove thousands separators, or give fractions a fourth decimal"
            raise self.error(dotted[0], f"{name} is {cells[dotted[0]]!r}, an unclear point; {step}")
        return np.array(values, dtype=np.int64 if whole else None)

    def require_distinct(self, name: str, values: Sequence[object]) -> None:
        """Refuse the first row that repeats an earlier value."""
        first: dict[object, int] = {}
        for row, value in enumerate(values):
            if first.setdefault(value, row) != row:
                line = self.lines[first[value]]
                raise self.error(row, f"{name} {value!r} is on line {line} too; keep one row")

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {message}")


def read_table(path: Location, required: Sequence[str], encoding: str = "utf-8") -> Table:
    """The rows below the first line that names the `required` columns; empty rows are skipped."""
    lines = read_lines(path, encoding)
    start, separator = _find_header(lines, required, path)
    # In zipfR's own form, with tabs and a bare header, a quotation mark is part of a word.
    quoted = separator != "\t" or lines[start].startswith('"')
    reader = csv.reader(
        (line + "\n" for line in lines[start:]),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=quoted,
    )
    rows = {}
    try:
        for row in reader:
            if "".join(row).strip():
                rows[start + reader.line_num] = row
    except csv.Error as error:
        raise InputError(f"{path}, line {start + reader.line_num}: {error}; check it") from error
    header = [name.strip().lower() for name in rows.pop(min(rows))]
    width = max(index for index, name in enumerate(header) if name) + 1
    for line, row in rows.items():
        if "".join(row[width:]).strip():
            cause = f"{len(row)} cells under a header of {width}"
            raise InputError(f"{path}, line {line}: {cause}; correct or delete the line")
        row += [""] * (width - len(row))
    columns = {name: [row[i] for row in rows.values()] for i, name in enumerate(header[:width])}
    return Table(path, list(rows), columns)


def write_table(columns: Mapping[str, Any], path: Location) -> None:
    """Write zipfR's form: tabs, no quoting, and whole numbers in plain digits."""
    cells = [[_cell(value) for value in column] for column in columns.values()]
    write_lines(map("\t".join, [list(columns), *zip(*cells, strict=True)]), path)


def _find_header(lines: list[str], required: Sequence[str], path: Location) -> tuple[int, str]:
    for index, line in enumerate(lines):
        for separator in "\t,;":
            names = {name.strip(' "').lower() for name in line.split(separator)}
            if names.issuperset(name.lower() for name in required):
                return index, separator
    raise InputError(
        f"{path} has no header with the columns {' and '.join(required)} (line 1 is "
        f"{lines[0][:60]!r}); add one, with tabs, commas or semicolons between the names"
    )


def _number(cell: str) -> float:
    return float(cell) if _NUMBER.fullmatch(cell) else np.nan


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value
    text = str(int(value)) if value % 1 == 0 else repr(float(value))
    return text + "0" if not text.isdecimal() and _THOUSANDS.fullmatch(text) else text
