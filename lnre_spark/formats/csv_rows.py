"""CSV and TSV files, as programs, spreadsheets and people write them.

Python's `csv` parses them. Spark's and Arrow's readers let a stray quote swallow the rows after it
without a word, and cannot name a line.
"""

import csv
import functools
import itertools
import posixpath
import re
from collections.abc import Iterator
from typing import IO

from pyspark.sql import SparkSession

from lnre_spark.errors import InputError
from lnre_spark.formats import streams
from lnre_spark.formats.base import Format, Listing, Reading, Rows
from lnre_spark.formats.columns import refuse_missing_text

_EXCEL_SEPARATOR = re.compile(r'"?sep=([,;|\t])"?\s*', re.IGNORECASE)
_QUOTED_FOR_ITS_QUOTES = re.compile(r'"(?:[^"]*"")+[^"]*"')
_TITLE_LINES = 20


def read(spark: SparkSession, listing: Listing, request: Reading) -> Rows:
    look = functools.partial(column_names, request.text)
    found = streams.survey(spark, listing, request.encoding, look)
    headers = {path: names for path, names in found.items() if names}
    if not headers:
        raise InputError(f"{listing.files[0].location} holds no rows; check the path")
    refuse_missing_text(headers, request.text)
    spellings: dict[str, str] = {}
    for name in itertools.chain.from_iterable(headers.values()):
        spellings.setdefault(name.lower(), name)
    names = list(spellings.values())
    files = [file for file in listing.files if file.path in headers]
    parse = functools.partial(records, names)
    frame = streams.read_streams(spark, listing, files, request.encoding, parse, names)
    return Rows(streams.spread(spark, frame, files))


def column_names(wanted: str, text: IO[str], path: str) -> list[str]:
    """Nothing for a file without rows. `wanted` helps to tell a title from the header."""
    lines, start = itertools.tee(streams.lines(text, path))
    _refuse_title(enumerate(start, 1), path, wanted)
    header, *first = itertools.islice(_table(lines, path), 2)
    return [name for name in header if name] if first else []


def records(names: list[str], text: IO[str], path: str) -> Iterator[streams.Row]:
    """Each row's values for `names`, which the file may have in any order or not at all."""
    rows = _table(streams.lines(text, path), path)
    places = {name.lower(): place for place, name in enumerate(next(rows))}
    order = [places.get(name.lower()) for name in names]
    for row in rows:
        yield [None if place is None else row[place] for place in order]


def _refuse_title(lines: Iterator[tuple[int, str]], path: str, column: str) -> None:
    """Refuse a file that names `column` only on a later line, which could also be data."""
    field = re.compile(rf'(^|[,;|\t])[ "]*{re.escape(column)}[ "]*([,;|\t\r\n]|$)', re.IGNORECASE)
    _, header, _ = _header(lines)
    if field.search(header):
        return
    for number, line in itertools.islice(lines, _TITLE_LINES):
        if field.search(line):
            raise InputError(
                f"{path} has {column!r} on line {number}, not in its header "
                f"{header.strip()[:60]!r}; delete the lines above the column names, "
                "or choose another column with --text"
            )


def _header(lines: Iterator[tuple[int, str]]) -> tuple[int, str, str | None]:
    """The number and text of the line of names, and the separator that a line above it states."""
    filled = ((number, line) for number, line in lines if line.strip(",; \t\r\n"))
    number, line = next(filled, (0, ""))
    if stated := _EXCEL_SEPARATOR.fullmatch(line):
        return *next(filled, (0, "")), stated[1]
    return number, line, None


def _table(lines: Iterator[str], path: str) -> Iterator[list[str]]:
    """The names, and then the rows."""
    csv.field_size_limit(streams.MOST_CHARACTERS)
    start, header, stated = _header(enumerate(lines, 1))
    is_tsv = ".tsv" in posixpath.basename(path).lower()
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
            raise InputError(f"{path} has two columns called {repeated[0]!r}; rename one")
        yield names
        for row in rows:
            if len(row) != len(names) and any(map(str.strip, row)):
                raise csv.Error(f"{len(row)} fields where the header has {len(names)}")
            if len(row) == len(names) and (any(row) or len(row) == 1):
                yield list(map(_unquoted, row)) if raw else row
    except csv.Error as error:
        step = f'quote text that holds {delimiter!r} or "'
        if raw:
            step = "if its text is quoted, name the file .csv"
        raise InputError(
            f"line {start - 1 + rows.line_num} of {path} is not valid CSV ({error}); "
            f"name the columns on the first line, and {step}"
        ) from None


def _unquoted(value: str) -> str:
    """Spreadsheets and pandas quote a TSV field that holds a quote, and double that one."""
    return value[1:-1].replace('""', '"') if _QUOTED_FOR_ITS_QUOTES.fullmatch(value) else value


FORMAT = Format("csv", read, ("csv", "tsv"))
