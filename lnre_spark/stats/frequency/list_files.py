"""Frequency lists as files: zipfR's .tfl and the CMU toolkit's .wfreq."""

import re
from collections.abc import Sequence

from lnre_spark.errors import InputError
from lnre_spark.files.paths import Location
from lnre_spark.stats.frequency.arrays import Array
from lnre_spark.stats.frequency.tables import Table, read_table, write_table
from lnre_spark.stats.frequency.text_files import read_lines, write_lines
from lnre_spark.stats.frequency.word_lists import ASCII_SPACE, unfit_for_cmu, unwritable

_FIELD = re.compile(f"[^{ASCII_SPACE}]+")
_BREAKS_A_CELL = re.compile(r"[\t\n\r\0\ud800-\udfff]")


def read_tfl(path: Location, encoding: str) -> tuple[Array, Sequence[str] | None]:
    """The frequencies, and the types if the file names them."""
    return _entries(read_table(path, ["f"], encoding))


def read_wfreq(path: Location, encoding: str) -> tuple[Array, Sequence[str] | None]:
    rows = {n: _FIELD.findall(line) for n, line in enumerate(read_lines(path, encoding), start=1)}
    rows = {line: row for line, row in rows.items() if row}
    for line, row in rows.items():
        if len(row) != 2:
            text = " ".join(row)[:60]
            raise InputError(f"{path}, line {line}: found {text!r}; write a word and its count")
    words, counts = ([row[i] for row in rows.values()] for i in (0, 1))
    return _entries(Table(path, list(rows), {"type": words, "f": counts}))


def write_tfl(frequencies: Array, types: Sequence[str] | None, path: Location) -> None:
    for word in filter(_BREAKS_A_CELL.search, types or ()):
        raise unwritable(word, path)
    columns = {"k": range(1, len(frequencies) + 1), "f": frequencies.tolist()}
    write_table(columns if types is None else {**columns, "type": types}, path)


def write_wfreq(frequencies: Array, types: Sequence[str], path: Location) -> None:
    for word in filter(unfit_for_cmu, types):
        raise unwritable(word, path)
    write_lines((f"{word} {f}" for word, f in zip(types, frequencies, strict=True)), path)


def _entries(table: Table) -> tuple[Array, Sequence[str] | None]:
    types = table.columns.get("type")
    table.require_distinct("the type", types or ())
    for row, word in enumerate(types or ()):
        if "\n" in word:
            raise table.error(row, f"{word[:40]!r} spans lines; close its quotation mark")
    return table.numbers("f", whole=True), types
