"""The records of one JSON Lines, CSV or text file."""

import codecs
import csv
import functools
import json
import lzma
import posixpath
import re
import zlib
from collections.abc import Iterator
from typing import IO, Any

from lnre_spark.errors import InputError
from lnre_spark.files.paths import open_file

# The form of a JSON value: None (only nulls seen), "text", [a shape] or {name: a shape}.
Shape = Any

_LONGEST_FIELD = 2**31 - 1
_LONE_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def check_encoding(encoding: str) -> str:
    """The codec to read with: UTF-8 may start with a byte-order mark."""
    try:
        name = codecs.lookup(encoding).name
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}; try utf-8, cp1252 or utf-16") from None
    return "utf-8-sig" if name == "utf-8" else name


def read_records(location: str, kind: str, encoding: str) -> Iterator[dict[str, Any]]:
    read = {"json": _json_lines, "csv": _csv_rows, "text": _whole_text}[kind]
    try:
        with open_file(location, "rt", encoding=encoding, compression="infer", newline="") as file:
            yield from read(file, location)
    except UnicodeError as error:
        raise InputError(
            f"{location} is not valid {encoding.removesuffix('-sig')}; "
            "name its encoding, as in --encoding cp1252 or --encoding utf-16"
        ) from error
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"cannot read {location}: {error}; restore it or move it away") from error


def _whole_text(file: IO[str], location: str) -> Iterator[dict[str, Any]]:
    text = file.read()
    if "\0" in text:  # valid UTF-8, but every word would fall into letters
        raise InputError(f"{location} holds NUL bytes; if it is UTF-16, give --encoding utf-16-le")
    yield {"text": text.replace("\r\n", "\n").replace("\r", "\n")}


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
