import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lnre_spark import Corpus, InputError
from lnre_spark.formats import parquet_texts
from lnre_spark.formats.listing import SourceFile
from lnre_spark.formats.parquet_texts import ParquetTexts

DRAW = random.Random(0)
STRINGS = [None, *("".join(DRAW.choices("ab é", k=size)) for size in range(100))]
LISTS = [None, [], [None], *(DRAW.choices(STRINGS, k=size % 5) for size in range(98))]


@pytest.mark.parametrize(
    ("values", "kinds"),
    [
        (STRINGS, [pa.string(), pa.large_string(), pa.dictionary(pa.int8(), pa.string())]),
        (LISTS, [pa.list_(pa.string()), pa.large_list(pa.large_string())]),
    ],
)
def test_workers_read_the_texts_and_hashes_that_spark_gives(
    spark, tmp_path, monkeypatch, values, kinds
):
    monkeypatch.setattr(parquet_texts, "_WORTH_A_TASK", 1)
    monkeypatch.setattr(parquet_texts, "_TASK_BYTES", 3000)
    for number, kind in enumerate(kinds):
        table = pa.table(
            {"n": range(len(values)), ["a.b", "A.b"][number % 2]: pa.array(values, kind)}
        )
        pq.write_table(table, tmp_path / f"{number}.parquet", row_group_size=1000 if number else 7)
    pq.write_table(pa.table({"other": pa.array([], pa.int32())}), tmp_path / "empty.parquet")
    corpus = Corpus.read(spark, tmp_path, text="a.b")
    by_spark = corpus.documents().select("text", "document_hash")
    assert isinstance(corpus.texts(), ParquetTexts)
    read = corpus.texts(hashed=True).mapInArrow(lambda batches: batches, by_spark.schema).collect()
    assert sorted(read, key=str) == sorted(by_spark.collect(), key=str)
    assert len(read) == len(kinds) * len(values)


@pytest.mark.parametrize(
    "option", [{"where": "source = 'x'"}, {"id": "source"}, {"dedup": True}, {"text": "source"}]
)
def test_options_that_change_the_documents_are_left_to_spark(spark, news, option):
    assert not isinstance(Corpus.read(spark, news).changed(**option).texts(), ParquetTexts)


def test_a_damaged_page_is_named(spark, tmp_path):
    path = tmp_path / "bad.parquet"
    pq.write_table(pa.table({"text": STRINGS}), path)
    path.write_bytes(b"PAR1" + b"\xff" * 40 + path.read_bytes()[44:])
    with pytest.raises(InputError, match=r"bad\.parquet is damaged"):
        Corpus.read(spark, path).spectra()


@given(
    st.lists(st.tuples(st.integers(12, 1 << 30), st.integers(0, 999)), min_size=1),
    st.integers(1, 9),
)
def test_shares_hold_each_row_once(files, cores):
    listed = [SourceFile(str(number), size, "") for number, (size, _) in enumerate(files)]
    rows = [[] for _ in files]
    for task in parquet_texts._shares(listed, cores):
        for name, first, last in task:
            count = files[int(name)][1]
            rows[int(name)] += range(int(first * count), int(last * count))
    assert rows == [list(range(count)) for _, count in files]
