"""Folders of small files, written as the tests describe them."""

import json

import pyarrow as pa
import pyarrow.parquet as pq

from lnre_spark import Corpus
from lnre_spark.engine.failures import plain_errors


def write(path, content, **options):
    """A dict of columns becomes Parquet."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict):
        with path.open("wb") as file:
            pq.write_table(pa.table(content), file, **options)
    else:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def read(spark, path, *names, **options):
    """The documents' texts, sorted, each with its values of `names`."""
    others = [name for name in names if name not in ("date", "source", "document_id")]
    with plain_errors():
        documents = Corpus.read(spark, path, **options).documents(*others)
        rows = documents.select("text", *names).collect()
    return sorted((tuple(row) if names else row.text for row in rows), key=repr)
