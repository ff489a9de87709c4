"""Which fields JSON Lines files have, without parsing them all where that can be avoided.

The start of each file shows most fields. Any line may bring another, or another type for one, so
the rest is searched for those fields that the job uses and the start does not settle.
"""

import functools
import json
import re
from collections.abc import Iterator
from typing import IO

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from lnre_spark.engine.frames import to_driver
from lnre_spark.errors import InputError
from lnre_spark.formats import streams
from lnre_spark.formats.base import FILE, Listing, Reading
from lnre_spark.formats.columns import refuse_missing_text
from lnre_spark.formats.partitions import partition_values
from lnre_spark.formats.shapes import TEXT, Shape, merged_fields, shape_of

Fields = dict[str, Shape]

ADVICE = "write one object a line (JSON Lines)"
_START_CHARACTERS = 1 << 20  # of all files together
_MOST_FIELDS = 10_000
_NOT_NAMES = re.compile(
    r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\w+\s*\(|\.\w+|\b\d\w*"""
    r"|\b(?:and|or|not|in|is|null|true|false|like|rlike|between|as|case|when|then|else)\b",
    re.IGNORECASE,
)


def find_fields(
    spark: SparkSession, listing: Listing, request: Reading, lines: DataFrame
) -> Fields:
    look = functools.partial(start_of, _START_CHARACTERS // len(listing.files))
    starts = streams.survey(spark, listing, request.encoding, look)
    by_file = {path: fields for path, (fields, _) in starts.items()}
    is_all = all(is_whole for _, is_whole in starts.values())
    if not is_all and (doubtful := _doubtful(by_file, listing, request)):
        key = "|".join(map(re.escape, sorted(doubtful)))
        escaped = "" if key.isascii() else r'|\\u[^"]*+"\s*:'
        telling = lines.where(F.col("value").rlike(rf'(?iu)"(?:{key})"\s*:{escaped}'))
        for row in to_driver(telling.mapInArrow(_fields_by_file, "found string")).to_pylist():
            path, found = json.loads(row["found"])
            by_file[path] = merged_fields(by_file[path], found)
    refuse_missing_text({path: found for path, found in by_file.items() if found}, request.text)
    fields = functools.reduce(merged_fields, by_file.values())
    if not fields:
        raise InputError(f"{listing.files[0].location} holds no rows; check the path")
    if len(fields) > _MOST_FIELDS:
        raise InputError(
            f"{listing.files[0].location} has more fields than the limit of {_MOST_FIELDS:,}; "
            f"{ADVICE}, with the same fields in each"
        )
    return fields


def start_of(characters: int, text: IO[str], path: str) -> tuple[Fields, bool]:
    """The fields of at least one record, and whether that was the whole file."""
    fields: Fields = {}
    for number, line in enumerate(streams.lines(text, path), 1):
        if characters < 0 and fields:
            return fields, False
        characters -= len(line)
        fields = _with_line(fields, line, f"line {number} of {path}")
    return fields, True


def _with_line(fields: Fields, line: str, place: str) -> Fields:
    if not line.strip():
        return fields
    try:
        record = json.loads(line, strict=False)
    except ValueError:
        record = None
    except RecursionError:
        raise InputError(f"{place} is nested above the limit of 900 deep; flatten it") from None
    if not isinstance(record, dict):
        step = ", as jq -c '.[]' does with an array" if line.lstrip().startswith("[") else ""
        raise InputError(
            f"{place} is not a whole JSON object: {line.strip()[:40]!r}; {ADVICE}{step}"
        )
    found = {name: shape_of(value) for name, value in record.items()}
    return fields if found == fields else merged_fields(fields, found)


def _doubtful(by_file: dict[str, Fields], listing: Listing, request: Reading) -> set[str]:
    """The names in use, less those that are text already: text holds whatever may follow."""
    fields = functools.reduce(merged_fields, by_file.values())
    present = {name.lower() for name in (*fields, *partition_values(listing))}
    used = {"date", "source"}
    if "date" not in present:
        used |= {"year", "month", "day"}
    for given in (request.text, *request.expressions):
        if given.lower() in present or re.fullmatch(r"[\w -]+", given):
            used.add(given.lower())
        if given.lower() not in present:
            names = re.findall(r"`([^`]+)`|(\w+)", _NOT_NAMES.sub(" ", given.lower()))
            used |= {quoted or bare for quoted, bare in names}
    settled = {name.lower() for name, shape in fields.items() if shape in (TEXT, [TEXT])}
    settled |= present - {name.lower() for name in fields}
    text = request.text.lower()
    if any(found and text not in map(str.lower, found) for found in by_file.values()):
        settled.discard(text)  # such a file is refused, unless the text comes later
    return used - settled


def _fields_by_file(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    by_file: dict[str, Fields] = {}
    for batch in batches:
        contents = batch.column("value").cast(pa.binary()).to_pylist()
        for content, path in zip(contents, batch.column(FILE).to_pylist(), strict=True):
            line = content.decode(errors="replace")  # reading the rows refuses such bytes
            by_file[path] = _with_line(by_file.get(path, {}), line, f"a line of {path}")
    yield pa.record_batch([pa.array(map(json.dumps, by_file.items()), pa.string())], ["found"])
