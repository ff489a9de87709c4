import contextlib
import csv
import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lnre_spark.corpus.records import read_records
from lnre_spark.errors import InputError

texts = st.text(st.sampled_from(',;"\n\r\t é\u2028') | st.characters(exclude_categories=["Cs"]))


def read(folder, name, content):
    (folder / name).write_bytes(content)
    kind = name.split(".")[1]
    return list(read_records(str(folder / name), kind, "utf-8-sig"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("records")


@given(texts=st.lists(texts), delimiter=st.sampled_from(",;\t"))
def test_any_text_survives_csv_and_json(folder, texts, delimiter):
    records = [{"id": str(number), "text": text} for number, text in enumerate(texts)]
    table = io.StringIO()
    writer = csv.DictWriter(table, ["id", "text"], delimiter=delimiter)
    writer.writeheader()
    writer.writerows(records)
    assert read(folder, "a.csv", table.getvalue().encode("utf-8-sig")) == records
    lines = "".join(json.dumps(record, ensure_ascii=False) + "\r\n" for record in records)
    assert read(folder, "a.json.gz", gzip.compress(lines.encode())) == records


@given(
    content=st.binary() | texts.map(str.encode),
    name=st.sampled_from(["a.csv", "a.json", "a.text", "a.csv.gz", "a.json.xz", "a.text.bz2"]),
)
def test_any_bytes_give_records_or_a_plain_error(folder, content, name):
    with contextlib.suppress(InputError):
        assert all(isinstance(record, dict) for record in read(folder, name, content))
