"""JSON Lines, CSV and text files, decoded strictly on the workers.

Spark's own readers replace bytes that they cannot decode, and know few encodings.
"""

import functools
import json
import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

from lnre_spark.engine.frames import cores, from_driver, to_driver
from lnre_spark.errors import InputError
from lnre_spark.formats.columns import refuse_missing_text
from lnre_spark.formats.listing import Listing
from lnre_spark.formats.records import MOST_CHARACTERS, read_records, refuse_title
from lnre_spark.formats.shapes import Shape, arrow_type, conformed, merged, shape_of

_BATCH_CHARACTERS = 4 << 20
_TASK_BYTES = 128 << 20


def read_text_format(spark: SparkSession, listing: Listing, text: str, encoding: str) -> DataFrame:
    """The files' rows. Every value is text, or a list or struct of such."""
    records = functools.partial(_records, listing.root, listing.format, encoding)

    if listing.format == "json":  # a field may first appear on any line
        scan = functools.partial(_shapes, records)
        found = to_driver(_file_names(spark, listing).mapInArrow(scan, "shape string"))
        shapes = dict(sorted(map(json.loads, found.column(0).to_pylist())))
    elif listing.format == "csv":
        shapes = {}
        for file in listing.files:
            refuse_title(file.location, encoding, text)
            shapes[file.location] = shape_of(next(records(file.location), {}))
    else:  # any file will do, but one that is too long should fail before the others are counted
        file = max(listing.files, key=lambda each: each.size > MOST_CHARACTERS)
        shapes = {file.location: shape_of(next(records(file.location)))}
    refuse_missing_text({name: shape for name, shape in shapes.items() if shape}, text)
    folders = (shape_of(_partitions(listing.root, file.location)) for file in listing.files)
    shape: Shape = functools.reduce(merged, [*shapes.values(), *folders], {})
    if not shape:
        raise InputError(f"{listing.files[0].location} holds no rows; check the path")
    schema = from_arrow_schema(pa.schema(list(arrow_type(shape))))
    return read_rows(spark, listing, encoding, schema)


def read_rows(
    spark: SparkSession,
    listing: Listing,
    encoding: str,
    schema: StructType,
    of_file: Callable[[str], dict[str, str]] = lambda _: {},
) -> DataFrame:
    """The rows in a known `schema`. `of_file` gives further values, from a file's location."""
    root, kind = listing.root, listing.format

    def records(location: str) -> Iterator[dict[str, Any]]:
        further = of_file(location)
        return (record | further for record in _records(root, kind, encoding, location))

    rows = functools.partial(_rows, records, to_arrow_schema(schema))
    return _file_names(spark, listing).mapInArrow(rows, schema)


def _file_names(spark: SparkSession, listing: Listing) -> DataFrame:
    try:
        locations = pa.array([file.location for file in listing.files])
    except UnicodeEncodeError as error:
        raise InputError(f"the file name {error.object!a} is not UTF-8; rename it") from None
    names = from_driver(spark, pa.table({"location": locations}))
    tasks = max(cores(spark), sum(file.size for file in listing.files) // _TASK_BYTES)
    return names.repartition(min(tasks, len(listing.files)))


def _records(root: str, kind: str, encoding: str, location: str) -> Iterator[dict[str, Any]]:
    given = _partitions(root, location)
    if kind == "text":
        name = location.removeprefix(root).lstrip("/")
        given |= {"file": name, "folder": posixpath.dirname(name)}
    return (given | record for record in read_records(location, kind, encoding))


def _partitions(root: str, location: str) -> dict[str, str | None]:
    pairs = re.findall(r"([^/=]+)=([^/]*)/", location.removeprefix(root))
    return {k: None if v == "__HIVE_DEFAULT_PARTITION__" else unquote(v) for k, v in pairs}


def _all_records(records: Any, batches: Iterator[pa.RecordBatch]) -> Iterator[dict[str, Any]]:
    for batch in batches:
        for location in batch.column(0).to_pylist():
            yield from records(location)


def _shapes(records: Any, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Each file's location and shape, as JSON."""
    for location in (each for batch in batches for each in batch.column(0).to_pylist()):
        shape: Shape = {}
        for record in records(location):
            if (this := shape_of(record)) != shape:
                shape = merged(shape, this)
        yield pa.record_batch([pa.array([json.dumps([location, shape])])], ["shape"])


def _rows(
    records: Any, schema: pa.Schema, batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    rows, size = [], 0
    for record in _all_records(records, batches):
        rows.append(record)
        size += 64 + sum(
            len(v) * (8 if type(v) is list else 1)
            for v in record.values()
            if type(v) in (str, list)
        )
        if size > _BATCH_CHARACTERS:
            yield _batch(rows, schema)
            rows, size = [], 0
    yield _batch(rows, schema)


def _batch(rows: list[dict[str, Any]], schema: pa.Schema) -> pa.RecordBatch:
    columns = []
    for field in schema:
        values = [row.get(field.name) for row in rows]
        if field.type != pa.string() or not {*map(type, values)} <= {str, type(None)}:
            values = [conformed(value, field.type) for value in values]
        columns.append(pa.array(values, field.type))
    return pa.record_batch(columns, schema=schema)
