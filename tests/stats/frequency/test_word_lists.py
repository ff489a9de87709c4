import re

import pytest

from lnre_spark.errors import InputError
from lnre_spark.stats.frequency.word_lists import read_vocabulary, write_vocabulary


def test_reads_a_list_as_editors_save_it(tmp_path):
    (tmp_path / "a.txt").write_bytes("\ufeffthe\r\n\r\n NA \r\n007\t\r\n##ing\r\nthe".encode())
    assert read_vocabulary(tmp_path / "a.txt") == ["the", "NA", "007", "##ing"]


def test_columns_and_other_encodings_are_refused(tmp_path):
    (tmp_path / "a.txt").write_bytes("voilà\nb\t5\n".encode("cp1252"))
    with pytest.raises(InputError, match=r"a.txt is not valid utf-8.*encoding="):
        read_vocabulary(tmp_path / "a.txt")
    with pytest.raises(InputError, match=r"line 2: .* has columns"):
        read_vocabulary(tmp_path / "a.txt", "cp1252")


def test_odd_words_survive_in_their_order(tmp_path):
    words = ["voilà", "a\xa0b", "a\vb", "\xa0", "new york", "a\u2028b", "null", "##ing"]
    words += ['"yes,"', '"', ","]
    for name in "a.txt", "a.csv":
        write_vocabulary(words, tmp_path / name)
        assert read_vocabulary(tmp_path / name) == words


def test_the_cmu_form_is_in_byte_order_and_has_comments(tmp_path):
    path = tmp_path / "a.vocab"
    write_vocabulary(["é", "b", "Z"], path)
    path.write_bytes(b"## made by wfreq2vocab\n" + path.read_bytes())
    assert read_vocabulary(path) == ["Z", "b", "é"]


@pytest.mark.parametrize(
    ("word", "cmu"), [("a\nb", False), ("", False), (" a", False), ("##ing", True), ("a\vb", True)]
)
def test_a_word_that_would_not_survive_is_named(tmp_path, word, cmu):
    with pytest.raises(InputError, match=re.escape(repr(word))):
        write_vocabulary(["fine", word], tmp_path / "a.txt", cmu=cmu)
    assert not (tmp_path / "a.txt").exists()


@pytest.mark.parametrize("name", ["words.txt", "words.csv"])
@pytest.mark.parametrize(
    "text",
    [
        "<eps> 0\nthe 1\n",
        "  70 the\n  31 of\n",
        "w,n\nthe,7\nof,3\n",
        "the -1.25\nof -2e-3\n",
        "the;checked\nof;\n",
        "1,the\n2,of\n",
    ],
)
def test_a_list_with_more_columns_is_not_taken_for_words(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=r"line 1: .* has columns"):
        read_vocabulary(tmp_path / name)


def test_quotation_marks_are_understood_in_a_csv_and_refused_elsewhere(tmp_path):
    for name in "a.csv", "a.txt":
        (tmp_path / name).write_text('"the"\n"1,5"\n""""\nof,\n')
    assert read_vocabulary(tmp_path / "a.csv") == ["the", "1,5", '"', "of"]
    with pytest.raises(InputError, match=r"line 1: .* is in quotation marks"):
        read_vocabulary(tmp_path / "a.txt")
    (tmp_path / "a.csv").write_text('the\n"\nof\n')
    with pytest.raises(InputError, match=r"line 2: .* spans lines"):
        read_vocabulary(tmp_path / "a.csv")


def test_joined_files_and_lists_of_numbers(tmp_path):
    (tmp_path / "a.txt").write_bytes("1,000\n".encode("utf-8-sig") + "2,5\n".encode("utf-8-sig"))
    assert read_vocabulary(tmp_path / "a.txt") == ["1,000", "2,5"]
