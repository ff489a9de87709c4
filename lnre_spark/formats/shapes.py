"""The forms of JSON values, and the Spark types that hold them."""

import functools
import math
from typing import Any

from pyspark.sql import types as T

# None (only nulls seen), the name of a scalar type, [a shape] or {name: a shape}.
Shape = Any

TEXT = "text"
_SCALARS = {
    TEXT: T.StringType(),
    "boolean": T.BooleanType(),
    "fraction": T.DoubleType(),
    "integer": T.LongType(),  # that a double holds exactly
    "long": T.LongType(),
    "huge": T.DecimalType(38),
}
_INTEGERS = {"integer": 1 << 53, "long": 1 << 63, "huge": 10**38}  # and what each stays below
_MOST_DEPTH, _MOST_FIELDS = 16, 1000  # a value that has more stays JSON text


def shape_of(value: Any, depth: int = 0) -> Shape:
    if value is None or isinstance(value, str):
        return None if value is None else TEXT
    if isinstance(value, bool):
        return "boolean"
    if isinstance(value, int):
        return next((name for name, bound in _INTEGERS.items() if abs(value) < bound), TEXT)
    if isinstance(value, float):
        return None if math.isnan(value) and depth == 0 else "fraction"  # pandas' gap
    if depth == _MOST_DEPTH:
        return TEXT
    if isinstance(value, dict):
        return _bounded({name: shape_of(inner, depth + 1) for name, inner in value.items()})
    if {*map(type, value)} == {str}:
        return [TEXT]
    return [functools.reduce(merged, (shape_of(item, depth + 1) for item in value), None)]


def merged(one: Shape, other: Shape) -> Shape:
    """A shape that holds both without loss. Where they clash, text holds anything, as JSON."""
    if one is None or other is None or one == other:
        return other if one is None else one
    if isinstance(one, dict) and isinstance(other, dict):
        return _bounded({name: merged(one.get(name), other.get(name)) for name in one | other})
    if isinstance(one, list) and isinstance(other, list):
        return [merged(one[0], other[0])]
    if isinstance(one, str) and isinstance(other, str):
        if one in _INTEGERS and other in _INTEGERS:
            return max(one, other, key=_INTEGERS.__getitem__)
        if {one, other} == {"integer", "fraction"}:
            return "fraction"
    return TEXT


def merged_fields(one: dict[str, Shape], other: dict[str, Shape]) -> dict[str, Shape]:
    """Of whole records, which stay records however many fields they have."""
    return {name: merged(one.get(name), other.get(name)) for name in one | other}


def spark_type(shape: Shape) -> T.DataType:
    if isinstance(shape, dict) and shape:
        return T.StructType([T.StructField(name, spark_type(s)) for name, s in shape.items()])
    if isinstance(shape, list):
        return T.ArrayType(spark_type(shape[0]))
    return _SCALARS[shape or TEXT]


def _bounded(fields: dict[str, Shape]) -> Shape:
    return fields if len(fields) <= _MOST_FIELDS else TEXT
