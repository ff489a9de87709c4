import contextlib
import csv
import gzip
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lnre_spark.errors import InputError
from lnre_spark.formats import records as readers

texts = st.text(st.sampled_from(',;"\n\r\t é\u2028') | st.characters(exclude_categories=["Cs"]))
pieces = st.sampled_from(
    [b"text", b"sep=", b'{"text":', b"\\ud83d", *(bytes([c]) for c in b',;|\t" \r\n[]}1\0\xe9')]
)


def read(folder, name, content):
    (folder / name).write_bytes(content)
    kind = name.split(".")[1].replace("tsv", "csv")
    if kind == "csv":
        readers.refuse_title(str(folder / name), "utf-8", "text")
    return list(readers.read_records(str(folder / name), kind, "utf-8"))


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


@settings(max_examples=400)
@given(
    content=st.binary() | texts.map(str.encode) | st.lists(pieces).map(b"".join),
    name=st.sampled_from(
        [
            "a.csv",
            "a.tsv",
            "a.json",
            "a.text",
            "a.csv.gz",
            "a.json.xz",
            "a.text.bz2",
        ]
    ),
)
def test_any_bytes_give_records_or_a_plain_error(folder, content, name):
    with contextlib.suppress(InputError):
        assert all(isinstance(record, dict) for record in read(folder, name, content))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'sep=;\r\ntext;source\r\n"a, ""b""";Wire\r\n'),
        ("a.csv", '"sep=|"\ntext|source\n"a, ""b"""|Wire'),
        ("a.csv", 'source, text\nWire, "a, ""b"""\n'),
        ("a.csv", 'text, source\n"a, ""b""", Wire\n'),
        ("a.csv", '\n,,\n,text,source\r0,"a, ""b""",Wire\r,,\r'),
        ("a.tsv", 'text\tsource\na, "b"\tWire\n'),
        ("a.tsv", 'text\tsource\n"a, ""b"""\tWire\n'),
        ("a.tsv", '"text"\t"source"\n"a, ""b"""\t"Wire"\n'),
    ],
)
def test_tables_as_spreadsheets_and_people_write_them(folder, name, content):
    assert read(folder, name, content.encode()) == [{"text": 'a, "b"', "source": "Wire"}]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"Our news,\n\nid,Text\n1,a", "'text' on line 3, not in its header 'Our news,'"),
        ("a.csv", b"# exported today\nid;text\n1;a", "on line 2.*delete the lines above"),
        ("a.csv", b"sep=;\n\nid;text\n1;a;b", "line 4 of .*3 fields where the header has 2"),
        ("a.csv", b'id,text\n1,"never closed\n2,b', "line 3 of .*unexpected end"),
        ("a.tsv", b'id\ttext\n1\t"two\nlines"', "line 3 of .*name the file .csv"),
        ("a.json", b'[{"text": "a"}]', "line 1 of .*jq -c"),
        ("a.json", b'{"text": "a"}\n{"text": "b"},', """line 2 of .*"b"},'"""),
        ("a.csv", "text\na".encode("utf-16-le"), "encoding='utf-16-le'"),
        ("a.json", '{"text": "a"}'.encode("utf-16-le"), "encoding='utf-16-le'"),
        ("a.text", "a".encode("utf-16-le"), "encoding='utf-16-le'"),
        ("a.csv", "text\né".encode("cp1252"), "a.csv is not valid utf-8.*encoding="),
        ("a.json", '{"text": "a"}'.encode("utf-16"), "a.json is not valid utf-8.*encoding="),
    ],
)
def test_doubtful_files_name_their_cause(folder, name, content, message):
    with pytest.raises(InputError, match=message):
        read(folder, name, content)


@pytest.mark.parametrize(
    ("name", "start", "repeated"),
    [
        ("a.text", b"", b"a\n"),
        ("a.json", b'{"text": "', b"a "),
        ("a.csv", b"text\n", b"a "),
        ("a.csv", b'text\n"', b"a" * 99 + b"\n"),
    ],
)
def test_reading_stops_at_the_limit(folder, monkeypatch, name, start, repeated):
    monkeypatch.setattr(readers, "MOST_CHARACTERS", 1 << 20)
    # To reach the last byte would give another error.
    content = start + repeated * ((3 << 20) // len(repeated)) + b"\xff"
    with pytest.raises(InputError, match=f"{name}.* limit"):
        read(folder, name, content)
