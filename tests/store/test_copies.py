"""Copies of test documents are left out of a store's training text. All text is synthetic."""

import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.sql import functions as F

from lnre_spark import Corpus, InputError
from lnre_spark.corpus.holdout import Holdout
from lnre_spark.store import merging, units
from lnre_spark.store.stored import open_store
from tests.store.helpers import advance, manifest_of, row, write
from tests.store.test_stored import FIRST_RUN, FORMAT_1, OPTIONS


def trained_on(holdout):
    words = holdout.corpus.count(where=holdout.is_training).words().collect()
    return " ".join(sorted(each.word for each in words for _ in range(each.tf)))


def test_copies_of_the_newest_text_are_left_out(spark, tmp_path):
    rows = [row("old", 1), row("same", 1, "wire"), row("same"), row("", 1), row("", 9)]
    write(tmp_path / "corpus/a.parquet", *rows, row("same", 9), row("new", 9))
    advance(spark, tmp_path / "corpus", tmp_path / "store")
    holdout = Holdout.choose(open_store(spark, tmp_path / "store"))
    assert (trained_on(holdout), holdout.copies, holdout.neighbours) == ("old", 2, 0)


@pytest.mark.slow
def test_copies_of_another_text_in_a_store_that_was_merged(spark, tmp_path, monkeypatch):
    corpus, test = tmp_path / "corpus", tmp_path / "test"
    monkeypatch.setattr(merging, "MERGED_AT_ONCE", 2)
    monkeypatch.setattr(units, "MOST_IN_SQL", 0)
    write(corpus / "a.parquet", row("one", 1), row("two", 2))
    advance(spark, corpus, tmp_path / "store")
    write(corpus / "b.parquet", row("three", 3), row("one", 4))
    advance(spark, corpus, tmp_path / "store")
    assert [name.rpartition("-")[2] for name in manifest_of(tmp_path / "store")["parts"]] == [
        "merged"
    ]
    write(test / "a.parquet", row("one", 1), row("three", 2), row("four", 2))
    advance(spark, test, tmp_path / "test-store")

    store, test_store = (open_store(spark, tmp_path / name) for name in ("store", "test-store"))
    pairs = (
        (store, test),
        (store, tmp_path / "test-store"),
        (Corpus.read(spark, corpus), test_store),
    )
    for training, other in pairs:
        holdout = Holdout.choose(training, other)
        assert (trained_on(holdout), holdout.copies) == ("two", 3)

    target = Corpus.read(spark, test)
    half = Holdout.of_part(store, target, F.dayofmonth("date") == 2)
    assert (trained_on(half), half.copies) == ("one one two", 1)

    with pytest.raises(InputError, match="none is left for training"):
        Holdout.choose(store, corpus)
    with pytest.raises(InputError, match="give both in one form"):
        Holdout.choose(store, spark.sql("select array('one') as text"))


@pytest.mark.slow
def test_a_row_of_a_document_is_a_copy_too(spark, tmp_path):
    rows = [row("one", 1, id="a"), row("two", 1, id="a"), row("two", 2, id="b"), row("six", 3)]
    write(tmp_path / "corpus/a.parquet", *rows, row("ten", 2, id="b"))
    write(tmp_path / "test/a.parquet", rows[1])
    for name in ("corpus", "test"):
        advance(spark, tmp_path / name, tmp_path / f"{name}-store", id="id")
    store, test_store = (open_store(spark, tmp_path / f"{n}-store") for n in ("corpus", "test"))
    for training, test, left, copies in (
        (store, tmp_path / "test", "six ten two", 1),
        (store, test_store, "six ten two", 1),
        (store, spark.sql("select 'two' as text"), "six", 2),
        (Corpus.read(spark, tmp_path / "corpus", id="id"), test_store, "one six ten two", 1),
    ):
        holdout = Holdout.choose(training, test)
        assert (trained_on(holdout), holdout.copies) == (left, copies)


@pytest.mark.slow
def test_the_neighbours_of_a_copy_go_with_it_and_are_counted(spark, tmp_path):
    write(tmp_path / "corpus/a.parquet", *(row(f"w{number}") for number in range(1000)))
    advance(spark, tmp_path / "corpus", tmp_path / "store", tokenizer="whitespace")
    holdout = Holdout.choose(open_store(spark, tmp_path / "store"), spark.sql("select 'w7' text"))
    left = trained_on(holdout).split()
    assert "w7" not in left and holdout.copies == 1
    assert 0 < holdout.neighbours == 999 - len(left) < 30
    assert f"keeps with them: {holdout.neighbours}." in holdout.notes()[0]


@pytest.mark.slow
def test_format_1_leaves_out_the_test_files_and_a_refresh_mends_the_rest(spark, tmp_path):
    store, test = shutil.copytree(FORMAT_1, tmp_path / "store"), tmp_path / "corpus/a.parquet"
    write(test, *FIRST_RUN["a"])
    listed = store / "data" / manifest_of(store)["units"]
    table = pq.read_table(listed)
    names = [str(test) if n.endswith("/a.parquet") else n for n in table["name"].to_pylist()]
    pq.write_table(table.set_column(1, "name", pa.array(names)), listed)
    max(store.glob("manifests/*")).write_text(json.dumps(manifest_of(store) | {"sizes": {}}))

    holdout = Holdout.choose(open_store(spark, store), test)
    assert (trained_on(holdout), holdout.copies) == ("ki ki nu", None)
    assert "refresh" in holdout.notes()[0]

    write(tmp_path / "corpus/c.parquet", row("ki ki nu", 3))
    advance(spark, tmp_path / "corpus", store, **OPTIONS)
    holdout = Holdout.choose(open_store(spark, store), spark.sql("select 'ki ki nu' text"))
    assert holdout.copies == 1 and "nu" not in trained_on(holdout)
