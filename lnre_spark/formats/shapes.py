"""The forms of JSON values, and the Arrow types that hold them."""

import functools
import json
from typing import Any

import pyarrow as pa

# None (only nulls seen), "text", [a shape] or {name: a shape}.
Shape = Any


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


def conformed(value: Any, kind: pa.DataType) -> Any:
    if value is None:
        return None
    if pa.types.is_struct(kind):
        return {field.name: conformed(value.get(field.name), field.type) for field in kind}
    if pa.types.is_list(kind):
        return [conformed(item, kind.value_type) for item in value]
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def arrow_type(shape: Shape) -> pa.DataType:
    if isinstance(shape, dict) and shape:
        return pa.struct([(name, arrow_type(inner)) for name, inner in shape.items()])
    return pa.list_(arrow_type(shape[0])) if isinstance(shape, list) else pa.string()
