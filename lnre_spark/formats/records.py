"""The records of one JSON Lines, CSV or text file."""

import csv
import functools
import itertools
import json
import posixpath
import re
from collections.abc import Iterator
from typing import IO, Any

from lnre_spark.errors import InputError
from lnre_spark.files.text import open_text, refuse_nul

# Of a text file, a line or a CSV field. More could not be one document, so reading stops there.
MOST_CHARACTERS = 256 << 20

_LONE_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_EXCEL_SEPARATOR = re.compile(r'"?sep=([,;|\t])"?\s*', re.IGNORECASE)
_QUOTED_FOR_ITS_QUOTES = re.compile(r'"(?:[^"]*"")+[^"]*"')
_TITLE_LINES = 20


def read_records(location: str, kind: str, encoding: str) -> Iterator[dict[str, Any]]:
    read = {"json": _json_lines, "csv": _csv_rows, "text": _whole_text}[kind]
    with open_text(location, encoding, newline=None if kind == "text" else "") as file:
        yield from read(file, location)


def refuse_title(location: str, encoding: str, column: str) -> None:
    """Refuse a CSV file that names `column` only on a later line, which could also be data."""
    field = re.compile(rf'(^|[,;|\t])[ "]*{re.escape(column)}[ "]*([,;|\t]|$)', re.IGNORECASE)
    with open_text(location, encoding) as file:
        lines = enumerate(_lines(file, location), 1)
        _, header, _ = _header(lines)
        if field.search(header):
            return
        for number, line in itertools.islice(lines, _TITLE_LINES):
            if field.search(line):
                raise InputError(
                    f"{location} has {column!r} on line {number}, not in its header "
                    f"{header.strip()[:60]!r}; delete the lines above the column names, "
                    "or choose another column with --text"
                )


def _whole_text(file: IO[str], location: str) -> Iterator[dict[str, Any]]:
    # One call would set aside memory for the limit, however short the file.
    pieces, size = [], 0
    while piece := file.read(1 << 20):
        refuse_nul(piece, location)
        pieces.append(piece)
        if (size := size + len(piece)) > MOST_CHARACTERS:
            raise InputError(
                f"{location} is one document, and above the limit of {MOST_CHARACTERS >> 20} MiB; "
                "cut it into a folder of files, as with: split -C 1M --additional-suffix=.txt"
            )
    yield {"text": "".join(pieces)}


def _lines(file: IO[str], location: str) -> Iterator[str]:
    for number, line in enumerate(iter(functools.partial(file.readline, MOST_CHARACTERS), ""), 1):
        if number == 1:
            refuse_nul(line, location)
        if len(line) == MOST_CHARACTERS:
            raise InputError(
                f"line {number} of {location} is above the limit of {MOST_CHARACTERS >> 20} MiB; "
                "write one document a line, and split a longer one"
            )
        yield line


def _json_lines(file: IO[str], location: str) -> Iterator[dict[str, Any]]:
    # Numbers keep their spelling, so that a long id is not rounded.
    decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None).decode
    for number, line in enumerate(_lines(file, location), 1):
        if line.isspace():
            continue
        try:
            record = decode(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            step = ", as jq -c '.[]' does with an array" * line.lstrip().startswith("[")
            raise InputError(
                f"line {number} of {location} is not a whole JSON object: {line.strip()[:40]!r}; "
                f"write one object a line (JSON Lines){step}"
            )
        if _LONE_SURROGATE.search(line):  # half an emoji, as left by cutting a tweet short
            spelt = json.dumps(record, ensure_ascii=False).encode("utf-16", "surrogatepass")
            record = json.loads(spelt.decode("utf-16", "replace"))
        yield record


def _header(lines: Iterator[tuple[int, str]]) -> tuple[int, str, str | None]:
    """The number and text of the line of names, and the separator that a line above it states."""
    filled = ((number, line) for number, line in lines if line.strip(",; \t\r\n"))
    number, line = next(filled, (0, ""))
    if stated := _EXCEL_SEPARATOR.fullmatch(line):
        return *next(filled, (0, "")), stated[1]
    return number, line, None


def _csv_rows(file: IO[str], location: str) -> Iterator[dict[str, Any]]:
    csv.field_size_limit(MOST_CHARACTERS)
    lines = _lines(file, location)
    start, header, stated = _header(enumerate(lines, 1))
    is_tsv = ".tsv" in posixpath.basename(location).lower()
    delimiter = stated or ("\t" if is_tsv else max(",;\t", key=header.count))
    # Raw TSV has stray quotes, which would swallow the rows that follow.
    raw = is_tsv and '"' not in header
    rows = csv.reader(
        itertools.chain([header], lines),
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if raw else csv.QUOTE_MINIMAL,
        skipinitialspace=f"{delimiter} " in header,
        strict=True,
    )
    try:
        names = [name.strip() for name in next(rows, [])]
        named = [name.lower() for name in names if name]
        if repeated := [name for name in named if named.count(name) > 1]:
            raise InputError(f"{location} has two columns called {repeated[0]!r}; rename one")
        for row in rows:
            if len(row) != len(names) and any(map(str.strip, row)):
                raise csv.Error(f"{len(row)} fields where the header has {len(names)}")
            if len(row) == len(names) and (any(row) or len(row) == 1):
                values = map(_unquoted, row) if raw else row
                yield {name: value for name, value in zip(names, values, strict=True) if name}
    except csv.Error as error:
        step = (
            "if its text is quoted, name the file .csv"
            if raw
            else f'quote text that holds {delimiter!r} or "'
        )
        raise InputError(
            f"line {start - 1 + rows.line_num} of {location} is not valid CSV ({error}); "
            f"name the columns on the first line, and {step}"
        ) from None


def _unquoted(value: str) -> str:
    """Spreadsheets and pandas quote a TSV field that holds a quote, and double that one."""
    return value[1:-1].replace('""', '"') if _QUOTED_FOR_ITS_QUOTES.fullmatch(value) else value
