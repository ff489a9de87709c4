import gzip

import pytest

from lnre_spark.errors import InputError
from lnre_spark.files.text import open_text


def read(path, content, *arguments, **options):
    path.write_bytes(content)
    with open_text(path, *arguments, **options) as file:
        return file.read()


@pytest.mark.parametrize(
    ("saved", "given"), [("utf-8-sig", "UTF8"), ("utf-16", "utf-16"), ("cp1252", "windows-1252")]
)
def test_marks_and_line_endings_are_not_text(tmp_path, saved, given):
    assert read(tmp_path / "a.txt", "café\r\nb\rc".encode(saved), given) == "café\nb\nc"


def test_the_name_gives_the_compression_unless_the_caller_does(tmp_path):
    assert read(tmp_path / "a.gz", gzip.compress(b"a")) == "a"
    assert read(tmp_path / "a.gz", b"a", compression=None) == "a"


@pytest.mark.parametrize(
    ("name", "content", "encoding", "message"),
    [
        ("a.txt", b"caf\xe9", "utf-8", "a.txt is not valid utf-8; .*encoding="),
        ("a.txt", b"a", "ansi-ish", "unknown encoding 'ansi-ish'"),
        ("a.txt", b"a", "base64", "unknown encoding 'base64'"),
        ("a.gz", gzip.compress(b"a")[:-4], "utf-8", "cannot read .*a.gz"),
    ],
)
def test_failures_name_their_cause(tmp_path, name, content, encoding, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / name, content, encoding)
