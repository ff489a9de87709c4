"""A block of JSON Lines as records: by Arrow, or by Python where its values are of mixed kinds."""

import json
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from lnre_spark.errors import InputError
from lnre_spark.formats import blocks

ADVICE = "write one object a line (JSON Lines)"
_DECODER = json.JSONDecoder(strict=False)


def by_arrow(block: bytes, schema: pa.Schema, other_fields: str) -> pa.Table | None:
    """None unless each line is an object that fits `schema`. `other_fields`: ignore or error."""
    if not block.startswith(b"{"):
        return None
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(block),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(block) + 1),
            pyarrow.json.ParseOptions(schema, unexpected_field_behavior=other_fields),
        )
        table.validate(full=True)  # half an emoji's escape would not be UTF-8
    except pa.ArrowException:
        return None
    # Arrow pays no heed to where lines end.
    content = np.frombuffer(block, np.uint8)
    later_starts = content[1:][np.flatnonzero(content[:-1] == ord("\n"))]
    objects = 1 + np.count_nonzero(later_starts == ord("{"))
    return table if len(table) == objects and table.schema == schema else None


def by_python(block: bytes, path: str) -> Iterator[dict[str, Any]]:
    return (record_of(line, f"a line of {path}") for line in blocks.lines([block]) if line.strip())


def record_of(line: str, place: str) -> dict[str, Any]:
    try:
        record = _DECODER.decode(line)
    except ValueError:
        record = None
    except RecursionError:
        raise InputError(f"{place} is nested above the limit of 900 deep; flatten it") from None
    if not isinstance(record, dict):
        step = ", as jq -c '.[]' does with an array" if line.lstrip().startswith("[") else ""
        raise InputError(
            f"{place} is not a whole JSON object: {line.strip()[:40]!r}; {ADVICE}{step}"
        )
    return record


def value_of(record: dict[str, Any], name: str) -> Any:
    """pandas marks a gap with NaN."""
    value = record.get(name)
    return None if isinstance(value, float) and math.isnan(value) else value
