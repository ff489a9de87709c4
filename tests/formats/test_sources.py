import dataclasses
import gzip
import os
from datetime import date

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lnre_spark import Corpus, InputError
from lnre_spark.corpus.holdout import Holdout
from lnre_spark.engine.failures import plain_errors

TEXT = 'Café, "NA"\nnull'


def write(path, content, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict):
        pq.write_table(pa.table(content), path, **options)
    else:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(spark, path, *names, **options):
    with plain_errors():
        rows = Corpus.read(spark, path, **options).documents().select("text", *names).collect()
    return sorted(tuple(row) if names else row.text for row in rows)


@pytest.mark.parametrize("options", [{}, {"use_deprecated_int96_timestamps": True}])
@pytest.mark.parametrize("zone", ["UTC", None])
def test_nanosecond_timestamps(spark, tmp_path, zone, options):
    last_instant = pa.array([1706745599_999999999], pa.timestamp("ns", zone))
    columns = {
        "Text": pa.array(["a"], pa.large_string()),
        "source": pa.array(["s"]).dictionary_encode(),
        "meta": pa.StructArray.from_arrays([last_instant], ["when"]),
        "odd.name ": pa.array([1], pa.time64("us")),
        "unsigned": pa.array([1], pa.uint32()),
    }
    path = write(tmp_path / "a.parquet", columns, **options)
    assert read(spark, path, "date", "source", date="meta.when") == [("a", date(2024, 1, 31), "s")]


def test_partition_folders_strays_and_odd_paths(spark, tmp_path):
    root = tmp_path / "mes données [2024] 100%"
    write(root / "year=2023/month=12/part-0.parquet", {"body.text": ["a"]})
    write(root / "year=2024/month=01/000000_0", {"body.text": ["b"]})
    for stray in ("_SUCCESS", "README.md", "notes.txt", ".part.crc", "_temporary/x.parquet"):
        write(root / stray, "stray")
    write(root / "out/.lnre-output", "")
    write(root / "out/words.parquet", {"word": ["c"]})
    expected = [("a", date(2023, 12, 1)), ("b", date(2024, 1, 1))]
    assert read(spark, root, "date", text="body.text") == expected


def test_files_whose_schemas_differ(spark, tmp_path):
    write(tmp_path / "a.parquet", {"text": ["a"], "date": ["2020-01-02"], "source": [None]})
    write(tmp_path / "x/b.parquet", {"TEXT": ["b"], "date": [date(2021, 1, 2)], "source": ["s"]})
    write(tmp_path / "x/y/c.parquet", {"n": [1], "text": ["c"]})
    expected = [("a", date(2020, 1, 2), None), ("b", date(2021, 1, 2), "s"), ("c", None, None)]
    assert read(spark, tmp_path, "date", "source") == expected
    assert read(spark, tmp_path / "x/*.parquet") == ["b"]


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.csv", '\ufeffText;n\r\n"Café, ""NA""\nnull";1\r\n;\r\n\r\n', {}),
        ("a.csv", 'text\n"Café, ""NA""\nnull"\n'.encode("cp1252"), {"encoding": "cp1252"}),
        ("a.jsonl.gz", gzip.compress(b'{"text": "Caf\\u00e9, \\"NA\\"\\nnull"}\r\n\r\n'), {}),
        ("a.txt", TEXT.replace("\n", "\r\n").encode("utf-16"), {"encoding": "utf-16"}),
    ],
)
def test_text_formats_as_people_save_them(spark, tmp_path, name, content, options):
    write(tmp_path / name, content)
    assert read(spark, tmp_path, **options) == [TEXT]


def test_json_fields_may_start_late_and_nest(spark, tmp_path):
    lines = '{"text": ["a"], "id": 1}\n{"text": ["\\ud83d"], "id": "x", "meta": {"year": 2020}}'
    path = write(tmp_path / "a.jsonl", lines)
    expected = [(["a"], None), (["\ufffd"], date(2020, 1, 1))]
    assert read(spark, path, "date", date="meta.year") == expected


def test_a_table(spark):
    spark.createDataFrame([("a",)], "text string").createOrReplaceTempView("articles")
    assert read(spark, "articles") == ["a"]


@pytest.mark.parametrize(
    ("files", "given", "message"),
    [
        ({}, "missing.parquet", "no file, folder or table"),
        ({"a.doc": "x"}, "", "holds no .parquet"),
        ({"a.parquet": "PAR1 broken"}, "", "a.parquet is damaged"),
        ({"a.parquet": {"text": ["a"]}, "b.parquet": {"body": ["b"]}}, "", "b.parquet has no col"),
        ({"a.parquet": {"text": ["a"]}, "_delta_log/0.json": "{}"}, "", "is a Delta table"),
        ({"y=1/a.parquet": {"text": ["a"]}, "_delta_log/0.json": "{}"}, "y=1", "deleted rows"),
        ({"1.2.txt": "a", "b.csv": "text"}, "", r"mixes formats.*/\*\.txt'"),
        ({"a.parquet": {"text": ["a"]}, "b.json.gz": ""}, "", "mixes formats"),
        ({"a.jsonl": "{}", "b.jsonl.zst": ""}, "", "cannot read .*b.jsonl.zst"),
        ({"a.csv": "text\na", "b.csv": "body\nb"}, "", "b.csv has no column"),
        ({"a.jsonl": '{"text": "a"}', "b.jsonl": '{"body": "b"}'}, "", "b.jsonl has no column"),
        ({"a.csv": "text,Text\na,b"}, "", "two columns"),
        ({"a.txt": "a", "b.txt": b"caf\xe9"}, "", "b.txt is not valid utf-8; .*encoding="),
        ({"a.csv": "text\nfine\none, two\n"}, "", "line 3 of .*a.csv .*2 fields"),
        ({"a.csv": "text\na", "b.csv": "Title\ntext\nb"}, "", "b.csv has 'text' on line 2"),
        ({"caf\udce9.txt": "a"}, "", r"name .*caf\\udce9.txt' is not UTF-8"),
        ({"a.csv": "text\n"}, "", "holds no rows"),
        ({"a.json": '[\n{"text": "a"}]'}, "", "line 1 of .*a.json"),
    ],
)
def test_bad_input_names_its_cause(spark, tmp_path, files, given, message):
    for name, content in files.items():
        write(tmp_path / name, content)
    with pytest.raises(InputError, match=message) as caught:
        read(spark, tmp_path / given)
    assert "\n" not in str(caught.value)


def test_damage_inside_a_parquet_file_names_the_file(spark, tmp_path):
    path = write(tmp_path / "a b.parquet", {"text": [f"word {n}" for n in range(1000)]})
    content = path.read_bytes()
    path.write_bytes(content[:4] + b"\xff" * 500 + content[504:])
    with pytest.raises(InputError, match=r"cannot read \S*a b.parquet, which is damaged"):
        Corpus.read(spark, path, where="true").spectra()  # so that Spark reads it


def test_a_folder_that_cannot_be_read_is_not_taken_for_empty(spark, tmp_path, monkeypatch):
    write(tmp_path / "a.txt", "a")
    write(tmp_path / "locked/b.txt", "b")
    scandir = os.scandir

    def guarded(path):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", guarded)
    with pytest.raises(InputError, match=r"locked: Permission denied"):
        Corpus.read(spark, tmp_path)


def test_readers_that_share_a_file_count_each_document_once(spark, news):
    corpus = Corpus.read(spark, news)
    shared = corpus.changed(dataclasses.replace(corpus.origin, readers=3))
    assert shared.spectra().document == corpus.spectra().document


def test_a_test_file_inside_the_corpus_is_not_trained_on(spark, tmp_path):
    write(tmp_path / "old.parquet", {"text": ["a"]})
    test = write(tmp_path / "new.parquet", {"text": ["b"]})
    split = Holdout.choose(Corpus.read(spark, tmp_path), test)
    assert [row.text for row in split.training_documents().collect()] == ["a"]


def test_a_glob_skips_our_own_output(spark, tmp_path):
    for name in ("2024.01.15.txt", "out/vocab.txt", "out/.lnre-output"):
        write(tmp_path / name, name)
    assert read(spark, tmp_path / "**/*.txt") == ["2024.01.15.txt"]
    assert read(spark, tmp_path / "out/vocab.txt") == ["out/vocab.txt"]


def test_a_stray_quote_in_a_tsv_file_is_text(spark, tmp_path):
    write(tmp_path / "a.tsv", 'n\ttext\n1\t"We go.\n2\tGood night."\n')
    assert read(spark, tmp_path) == ['"We go.', 'Good night."']


def test_a_source_is_the_same_with_spaces_around_it(spark, tmp_path):
    write(tmp_path / "a.csv", "text,source\na, Wire \nb,Wire\nc, \n")
    assert read(spark, tmp_path, "source") == [("a", "Wire"), ("b", "Wire"), ("c", None)]


def test_file_names_stay_text(spark, tmp_path):
    name = "it's `a` $b {c} 100%/[d] *é;--.txt"
    write(tmp_path / name, "a")
    assert read(spark, tmp_path, "source", source="file") == [("a", name)]


def test_parquet_as_other_programs_write_it(spark, tmp_path):
    frame = pd.DataFrame({"text": ["a"], "date": pd.to_datetime(["2024-01-31 23:59"])})
    frame = frame.assign(source=pd.Categorical(["s"]), tags=[[1]])
    frame.set_axis(["row"]).to_parquet(tmp_path / "pandas.parquet")
    pytest.importorskip("polars").from_pandas(frame).write_parquet(tmp_path / "polars.parquet")
    pytest.importorskip("duckdb").from_df(frame).write_parquet(str(tmp_path / "duckdb.parquet"))
    spark.sql(
        "select 'a' text, timestamp'2024-01-31 23:59:00Z' date, 's' source, array(1) tags"
    ).write.parquet(str(tmp_path / "spark"))
    row = ("a", date(2024, 1, 31), "s")
    for path in tmp_path.iterdir():
        assert read(spark, path, "date", "source") == [row], path
    assert read(spark, tmp_path, "date", "source") == [row] * 4
