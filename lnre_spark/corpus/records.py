"""The records of one JSON Lines, CSV or text file."""

import csv
import functools
import json
import posixpath
import re
from collections.abc import Iterator
from typing import IO, Any

from lnre_spark.errors import InputError
from lnre_spark.files.text import check_encoding as check_encoding
from lnre_spark.files.text import open_text, refuse_nul

# The form of a JSON value: None (only nulls seen), "text", [a shape] or {name: a shape}.
Shape = Any

_LONGEST_FIELD = 2**31 - 1
_LONE_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def read_records(location: str, kind: str, encoding: str) -> Iterator[dict[str, Any]]:
    read = {"json": _json_lines, "csv": _csv_rows, "text": _whole_text}[kind]
    with open_text(location, encoding, newline=None if kind == "text" else "") as file:
        yield from read(file, location)


def _whole_text(file: IO[str], location: str) -> Iterator[dict[str, Any]]:
    text = file.read()
    refuse_nul(text, location)
    yield {"text": text}


def _json_lines(file: IO[str], location: str) -> Iterator[dict[str, Any]]:
    # Numbers keep their spelling, so that a long id is not rounded.
    decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None).decode
    for number, line in enumerate(file, 1):
        if line.isspace():
            continue
        try:
            record = decode(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InputError(
                f"line {number} of {location} is not a whole JSON object; "
                "write one object a line (JSON Lines)"
            )
        if _LONE_SURROGATE.search(line):  # half an emoji, as left by cutting a tweet short
            spelt = json.dumps(record, ensure_ascii=False).encode("utf-16", "surrogatepass")
            record = json.loads(spelt.decode("utf-16", "replace"))
        yield record


def _csv_rows(file: IO[str], location: str) -> Iterator[dict[str, Any]]:
    csv.field_size_limit(_LONGEST_FIELD)
    skipped, header = next(((n, line) for n, line in enumerate(file) if line.strip()), (0, ""))
    is_tsv = ".tsv" in posixpath.basename(location).lower()
    delimiter = "\t" if is_tsv else max(",;\t", key=header.count)
    names = [name.strip() for name in next(csv.reader([header], delimiter=delimiter), [])]
    named = [name.lower() for name in names if name]
    if repeated := [name for name in named if named.count(name) > 1]:
        raise InputError(f"{location} has two columns called {repeated[0]!r}; rename one")
    if is_tsv and '"' not in header:
        rows = csv.reader(file, delimiter=delimiter, quoting=csv.QUOTE_NONE)
        step = "if its text is quoted, name the file .csv"
    else:
        rows = csv.reader(file, delimiter=delimiter, strict=True)
        step = f'quote text that holds {delimiter!r} or "'
    try:
        for row in rows:
            if len(row) != len(names) and any(map(str.strip, row)):
                raise csv.Error(f"{len(row)} fields where the header has {len(names)}")
            if len(row) == len(names) and (any(row) or len(row) == 1):
                yield {name: value for name, value in zip(names, row, strict=True) if name}
    except csv.Error as error:
        raise InputError(
            f"line {skipped + 1 + rows.line_num} of {location} is not valid CSV ({error}); "
            f"name the columns on the first line, and {step}"
        ) from None


def shape_of(value: Any) -> Shape:
    if isinstance(value, dict):
        return {name: shape_of(inner) for name, inner in value.items()}
    if isinstance(value, list):
        if {*map(type, value)} == {str}:
            return ["text"]
        return [functools.reduce(merged, map(shape_of, value), None)]
    return None if value is None else "text"


def merged(one: Shape, other: Shape) -> Shape:
    """A shape that holds both; where they clash, text holds anything, as JSON."""
    if one is None or other is None:
        return other if one is None else one
    if isinstance(one, dict) and isinstance(other, dict):
        return {name: merged(one.get(name), other.get(name)) for name in one | other}
    if isinstance(one, list) and isinstance(other, list):
        return [merged(one[0], other[0])]
    return "text"
