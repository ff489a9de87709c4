import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lnre_spark.errors import InputError
from lnre_spark.formats import csv_rows

texts = st.text(st.sampled_from(',;"\n\r\t é\u2028') | st.characters(exclude_categories=["Cs"]))


def read(name, content):
    names = csv_rows.column_names("text", io.StringIO(content, newline=""), name)
    rows = csv_rows.records(names, io.StringIO(content, newline=""), name)
    return [dict(zip(names, row, strict=True)) for row in rows]


@given(texts=st.lists(texts), delimiter=st.sampled_from(",;\t"))
def test_any_text_survives(texts, delimiter):
    records = [{"id": str(number), "text": text} for number, text in enumerate(texts)]
    table = io.StringIO()
    writer = csv.DictWriter(table, ["id", "text"], delimiter=delimiter)
    writer.writeheader()
    writer.writerows(records)
    assert read("a.csv", table.getvalue()) == records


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
def test_tables_as_spreadsheets_and_people_write_them(name, content):
    assert read(name, content) == [{"text": 'a, "b"', "source": "Wire"}]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "Our news,\n\nid,Text\n1,a", "'text' on line 3, not in its header 'Our news,'"),
        ("a.csv", "# exported today\r\nid;text\r\n1;a", "on line 2.*delete the lines above"),
        ("a.csv", "sep=;\n\nid;text\n1;a;b", "line 4 of .*3 fields where the header has 2"),
        ("a.csv", 'id,text\n1,"never closed\n2,b', "line 3 of .*unexpected end"),
        ("a.tsv", 'id\ttext\n1\t"two\nlines"', "line 3 of .*name the file .csv"),
    ],
)
def test_doubtful_files_name_their_cause(name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)
