"""Parquet's column types, where Spark cannot read them unaided or files disagree on them."""

from collections.abc import Mapping

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import from_arrow_type

from lnre_spark.engine.frames import column, quoted
from lnre_spark.errors import InputError
from lnre_spark.formats.dates import as_text, floor_divide


def readable_schema(
    fields: list[pa.Field], prefix: str, stated: Mapping[str, T.DataType]
) -> T.StructType:
    """The fields that Spark can read; `stated` gives the types of some, by their dotted path."""
    struct = T.StructType()
    for each in fields:
        path, kind = prefix + each.name, each.type
        if path in stated:
            struct.add(each.name, stated[path])
        elif pa.types.is_struct(kind):
            if inner := readable_schema(list(kind), f"{path}.", stated):
                struct.add(each.name, inner)
        elif pa.types.is_unsigned_integer(kind):
            struct.add(each.name, T.DecimalType(20) if kind.bit_width == 64 else T.LongType())
        elif not (pa.types.is_null(kind) or pa.types.is_time(kind)):
            try:
                struct.add(each.name, from_arrow_type(plain_type(kind), prefer_timestamp_ntz=True))
            except TypeError:
                continue
    return struct


def plain_type(kind: pa.DataType) -> pa.DataType:
    """Arrow's large and dictionary types are the same as the plain ones in Parquet."""
    if pa.types.is_dictionary(kind):
        return plain_type(kind.value_type)
    if isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
        return pa.list_(plain_type(kind.value_type))
    if pa.types.is_date64(kind):
        return pa.date32()
    return pa.string() if str(kind) in ("large_string", "string_view") else kind


def from_nanos(value: Column, kind: T.DataType, path: str, nanos: list[str]) -> Column:
    if path in nanos:
        return F.timestamp_micros(floor_divide(value, 1000))
    if isinstance(kind, T.StructType):
        for each in kind:
            inner = from_nanos(value[each.name], each.dataType, f"{path}.{each.name}", nanos)
            value = value.withField(quoted(each.name), inner)
    return value


def with_common_types(frames: list[DataFrame], text: str) -> list[DataFrame]:
    """Where files disagree on a plain column's type, it is read as text in all of them."""
    kinds: dict[str, set[str]] = {}
    for frame in frames:
        for each in frame.schema:
            numeric = isinstance(each.dataType, T.NumericType)
            kinds.setdefault(each.name.lower(), set()).add(
                "number" if numeric else each.dataType.typeName()
            )

    if len(kinds.get(text.lower(), ())) > 1:
        raise InputError(
            f"the column {text!r} is {' in some files and '.join(sorted(kinds[text.lower()]))} "
            "in others; count the two kinds of file separately"
        )

    def unified(each: T.StructField) -> Column:
        value = column(each.name)
        if len(kinds[each.name.lower()]) == 1:
            return value
        return as_text(value, each.dataType).alias(each.name)

    return [frame.select(*map(unified, frame.schema)) for frame in frames]
