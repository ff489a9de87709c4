"""Find the columns that users name, and check them before any job starts."""

import difflib
import re
from collections.abc import Iterable, Mapping

from pyspark.errors import AnalysisException, ParseException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from lnre_spark.engine.failures import first_line
from lnre_spark.engine.frames import column
from lnre_spark.errors import InputError
from lnre_spark.formats.dates import as_date, from_parts

_LISTED = 30


def find(frame: DataFrame, name: str) -> Column | None:
    """The column called `name`, in any letter case."""
    matches = [each for each in frame.columns if each.lower() == name.lower()]
    return column(matches[0]) if matches else None


def resolve(frame: DataFrame, given: str, option: str) -> tuple[Column, T.DataType]:
    """A column, or else a Spark SQL expression, and its type."""
    found = find(frame, given)
    try:
        value = F.expr(given) if found is None else found
        return value, frame.select(value).schema[0].dataType
    except (AnalysisException, ParseException, IndexError) as error:
        names = ", ".join(frame.columns[:_LISTED]) + (", …" * (len(frame.columns) > _LISTED))
        if re.fullmatch(r"[\w .-]*", given) and found is None:
            close = difflib.get_close_matches(given, frame.columns, 1)
            step = f"try {option} {close[0]}" if close else f"choose one with {option}"
            cause = f"there is no column {given!r}"
        else:
            cause, step = f"{option} {given!r} fails: {first_line(error)}", "correct it"
        raise InputError(f"{cause}; the columns are {names or 'none'}; {step}") from None


def text_column(frame: DataFrame, given: str) -> tuple[Column, int]:
    """The text, and its depth: 0 for a string, 1 for ready tokens, 2 for sentences of them."""
    value, kind = resolve(frame, given, "--text")
    inner, depth = kind, 0
    while isinstance(inner, T.ArrayType) and depth < 2:
        inner, depth = inner.elementType, depth + 1
    if not isinstance(inner, T.StringType):
        texts = [each.name for each in frame.schema if isinstance(each.dataType, T.StringType)]
        step = f"choose one of {', '.join(texts[:_LISTED])} with --text, or use" if texts else "use"
        raise InputError(
            f"{given!r} holds {kind.simpleString()}, not text or arrays of tokens; "
            f"{step} an expression such as --text 'cast({given} as string)'"
        )
    return value, depth


def refuse_missing_text(columns: Mapping[str, Iterable[str]], text: str) -> None:
    """Given each file's columns: one without the text would have its documents counted as empty."""
    lacking = [file for file, names in columns.items() if text.lower() not in map(str.lower, names)]
    if 0 < len(lacking) < len(columns):
        raise InputError(
            f"{lacking[0]} has no column {text!r}, unlike other files of the corpus; "
            f"move it away, or join the columns as in --text 'coalesce({text}, other)'"
        )


def date_column(frame: DataFrame, given: str | None, date_format: str | None) -> Column | None:
    if given is not None or find(frame, "date") is not None:
        return as_date(*resolve(frame, given or "date", "--date"), date_format)
    if (year := find(frame, "year")) is None:
        return None
    if (month := find(frame, "month")) is None:
        return as_date(*resolve(frame, "year", "--date"), date_format)
    return as_date(from_parts(year, month, find(frame, "day")), T.StringType(), date_format)


def label_column(frame: DataFrame, given: str, option: str) -> Column:
    """A column as text, in which the empty string is null. A source loses its outer spaces."""
    label = resolve(frame, given, option)[0].cast("string")
    return trimmed(label) if option == "--source" else F.when(label != "", label)


def trimmed(source: Column) -> Column:
    return F.when(F.trim(source) != "", F.trim(source))


def condition(frame: DataFrame, given: str) -> Column:
    value, kind = resolve(frame, given, "--where")
    if not isinstance(kind, T.BooleanType):
        raise InputError(
            f"--where {given!r} gives {kind.simpleString()}, not true or false; "
            "write a condition such as \"source = 'wire'\""
        )
    return value
