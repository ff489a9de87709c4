"""Small corpora as lists of (text, date, source, id), and their counts by plain means."""

import datetime
import os
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import functions as F

from lnre_spark.corpus.options import Options
from lnre_spark.store.folder import StoreFolder
from lnre_spark.store.inputs import open_input
from lnre_spark.store.stored import open_store
from lnre_spark.store.transaction import transact
from lnre_spark.store.update import update
from tests import plain

SCHEMA = pa.schema(
    {"text": pa.string(), "date": pa.date32(), "source": pa.string(), "id": "string"}
)


def row(text, day=None, source=None, id=None):
    return text, day and datetime.date(2024, 1, day), source, id


def write(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    records = [dict(zip(SCHEMA.names, each, strict=True)) for each in rows]
    pq.write_table(pa.Table.from_pylist(records, SCHEMA), path)


def make_unreadable(path):
    """Ruin a file without changing its size or time."""
    status = path.stat()
    path.write_bytes(b"\xff" * status.st_size)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def advance(spark, corpus, store, **options):
    """A refresh without its report."""
    folder, options = StoreFolder(store), Options(**options)
    folder.claim()
    given = open_input(spark, corpus, options)
    return transact(folder, options, lambda base, run: update(spark, given, folder, base, run))[1]


def column(spark, store, name):
    """{word: value} for the values that are not 0, read from the totals without Spark."""
    totals = open_store(spark, store).manifest.totals
    rows = pq.read_table(store / "data" / totals).to_pylist()
    return {each["word"]: each[name] for each in rows if each[name] and each["word"]}


def assert_holds(spark, store, rows):
    """Both the totals and the counts by date and source are those of the documents `rows`."""
    documents = [plain.words(text or "") for text, *_ in rows]
    counts = plain.counts(documents)
    assert column(spark, store, "tf") == {word: tf for word, (tf, _) in counts.items()}
    assert column(spark, store, "df") == {word: df for word, (_, df) in counts.items()}
    expected = Counter(
        (word, date, source)
        for words, (_, date, source, _) in zip(documents, rows, strict=True)
        for word in words
    )
    slices = {name: F.col(name) for name in ("date", "source")}
    found = Counter()
    for each in open_store(spark, store).partial_counts(slices).collect():
        if each.word:
            found[each.word, each.date, each.source] += each.tf
    assert found == expected
