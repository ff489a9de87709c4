"""Small corpora as lists of (text, date, source, id), and their counts by plain means."""

import dataclasses
import datetime
import json
import os
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import functions as F

from lnre_spark.corpus.options import Options
from lnre_spark.store.folder import StoreFolder
from lnre_spark.store.inputs import open_input
from lnre_spark.store.stored import Store, open_store
from lnre_spark.store.transaction import transact
from lnre_spark.store.update import update
from lnre_spark.store.word_counts import write_word_counts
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

    def prepare(base, run):
        manifest, work, change, _ = update(spark, given, folder, base, run, {})
        if change:
            totals = write_word_counts(Store(spark, folder, manifest), change.types)
            manifest = dataclasses.replace(manifest, totals=totals)
        return manifest, work

    return transact(folder, options, prepare)[1]


def manifest_of(store):
    return json.loads(max((store / "manifests").iterdir()).read_text())


def word_counts(store):
    """{word: (tf, df)}, read as the first release's manual says."""
    totals = store / "data" / manifest_of(store)["totals"]
    words = pq.read_table(totals, filters=[("tally", "=", 0), ("tf", ">", 0)])
    return {each["word"]: (each["tf"], each["df"]) for each in words.to_pylist()}


def part_rows(store, part):
    """A dict for each word of each slice, read as docs/store-format.md says."""
    for each in pq.read_table(store / "data" / part).to_pylist():
        words = iter(pa.ipc.open_stream(each["counts"]).read_all().to_pylist())
        for labels in each["slices"]:
            yield from (labels | next(words) for _ in range(labels["rows"]))
        assert next(words, None) is None


def new_text(store):
    """{word: tf} of the latest new text."""
    found = Counter()
    for each in part_rows(store, manifest_of(store)["new_text"]):
        found[each["word"]] += each["tf"]
    return found


def assert_holds(spark, store, rows):
    """Both the totals and the counts by date and source are those of the documents `rows`."""
    documents = [plain.words(text or "") for text, *_ in rows]
    stored, counts = open_store(spark, store), plain.counts(documents)
    assert word_counts(store) == counts
    expected = Counter(
        (word, date, source)
        for words, (_, date, source, _) in zip(documents, rows, strict=True)
        for word in words
    )
    found = stored.count({name: F.col(name) for name in ("date", "source")}).words().collect()
    assert {(each.word, each.date, each.source): each.tf for each in found} == expected
