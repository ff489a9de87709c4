"""JSON Lines, which Spark splits among tasks and parses."""

import functools
from collections.abc import Iterator
from typing import IO

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from lnre_spark.engine.failures import refusal
from lnre_spark.errors import InputError
from lnre_spark.files.text import ENCODING_ADVICE
from lnre_spark.formats import streams
from lnre_spark.formats.base import FILE, Format, Listing, Reading, Rows, SourceFile
from lnre_spark.formats.json_fields import ADVICE, Fields, find_fields
from lnre_spark.formats.scanning import scan
from lnre_spark.formats.shapes import Shape, merged, spark_type

_OPTIONS = {"maxStringLen": str(streams.MOST_CHARACTERS), "allowUnquotedControlChars": "true"}
_NAN = '"NaN"'  # Spark's text for the bare NaN with which pandas marks a gap


def read(spark: SparkSession, listing: Listing, request: Reading) -> Rows:
    lines = _lines(spark, listing, request.encoding)
    fields = find_fields(spark, listing, request, lines)
    spellings: dict[str, list[str]] = {}
    for name in fields:
        spellings.setdefault(name.lower(), []).append(name)
    columns = [_column(names, fields) for names in spellings.values()]
    return Rows(_records(lines, list(fields)).select(*columns, FILE))


def _lines(spark: SparkSession, listing: Listing, encoding: str) -> DataFrame:
    """`value` and `FILE`."""

    def suits_spark(file: SourceFile) -> bool:
        is_known = file.path.endswith(streams.SPARK_UNPACKS) or not streams.is_packed(file.path)
        return is_known and encoding == "utf-8-sig"

    filled = [file for file in listing.files if file.size]
    if not filled:
        raise InputError(f"{listing.files[0].location} holds no rows; check the path")
    frames = []
    if direct := list(filter(suits_spark, filled)):
        frames.append(scan(spark, spark.read.format("text"), listing, direct, "value"))
    if others := [file for file in filled if not suits_spark(file)]:
        frames.append(streams.read_streams(spark, listing, others, encoding, _as_rows, ["value"]))
    lines = functools.reduce(lambda one, other: one.union(other), frames)
    if others or all(file.path.endswith(".gz") for file in direct):
        return streams.spread(spark, lines, filled)
    return lines


def _as_rows(text: IO[str], path: str) -> Iterator[streams.Row]:
    return ([line] for line in streams.lines(text, path))


def _records(lines: DataFrame, names: list[str]) -> DataFrame:
    """A `record` whose fields are all text, so that an odd value in an unused one does no harm."""
    line = F.col("value")
    record = T.StructType([T.StructField(name, T.StringType()) for name in names])
    # Spark stops at the end of a line's first value, and would drop a second without a word.
    values = F.from_json(F.concat(F.lit("["), line, F.lit("]")), T.ArrayType(record), _OPTIONS)
    # Renamed by place, as Spark cannot tell names apart that differ only in letter case.
    values = values.cast(f"array<struct<{', '.join(f'_{n} string' for n in range(len(names)))}>>")
    # Unlike a subscript, `explode` keeps Spark from parsing again for each use.
    parsed = lines.select(line, FILE, F.explode_outer(values).alias("record"))
    # Java turns bytes that are not UTF-8 into U+FFFD, and so changes such a line.
    is_garbled = F.format_string("%s", line) != line
    garbled = refusal(F.col(FILE), f" is not valid utf-8; {ENCODING_ADVICE}")
    start = F.format_string("%s", F.substring(line, 1, 40))
    broken = refusal(
        "a line of ", F.col(FILE), " is not a whole JSON object: '", start, f"'; {ADVICE}"
    )
    is_record = (
        F.when(F.col("record").isNull(), F.when(line.rlike(r"\S"), broken).otherwise(False))
        .when(is_garbled, garbled)
        .otherwise(True)
    )
    return parsed.where(is_record)


def _column(spellings: list[str], fields: Fields) -> Column:
    """One field, in whichever letter case each line has it."""
    places = [list(fields).index(name) for name in spellings]
    text = F.coalesce(*(F.col(f"record._{place}") for place in places))
    shape: Shape = functools.reduce(merged, (fields[name] for name in spellings))
    return _typed(F.when(text != _NAN, text), spark_type(shape), spellings[0]).alias(spellings[0])


def _typed(text: Column, kind: T.DataType, name: str) -> Column:
    if isinstance(kind, T.StringType):
        return text
    holder = T.StructType().add("value", kind).add("misfit", T.StringType())
    options = _OPTIONS | {"columnNameOfCorruptRecord": "misfit"}
    parsed = F.from_json(F.concat(F.lit('{"value":'), text, F.lit("}")), holder, options)
    misfit = refusal(
        f"the field {name!r} holds ",
        F.substring(text, 1, 40),
        " in ",
        F.col(FILE),
        ", unlike at the start of the corpus; give it one type in all lines",
    )
    return F.when(parsed["misfit"].isNull(), parsed["value"]).otherwise(misfit)


FORMAT = Format("json", read, ("jsonl", "ndjson", "json"))
