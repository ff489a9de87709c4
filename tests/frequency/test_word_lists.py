import re

import pytest

from lnre_spark.errors import InputError
from lnre_spark.frequency.word_lists import read_vocabulary, write_vocabulary


def test_reads_a_list_as_editors_save_it(tmp_path):
    (tmp_path / "a.txt").write_bytes("\ufeffthe\r\n\r\n NA \r\n007\t\r\n##ing\r\nthe".encode())
    assert read_vocabulary(tmp_path / "a.txt") == ["the", "NA", "007", "##ing"]


def test_columns_and_other_encodings_are_refused(tmp_path):
    (tmp_path / "a.txt").write_bytes("voilà\nb\t5\n".encode("cp1252"))
    with pytest.raises(InputError, match="not utf-8"):
        read_vocabulary(tmp_path / "a.txt")
    with pytest.raises(InputError, match=r"line 2: .* has columns"):
        read_vocabulary(tmp_path / "a.txt", "cp1252")


def test_odd_words_survive_in_their_order(tmp_path):
    words = ["voilà", "a\xa0b", "a\vb", "\xa0", "new york", "a\u2028b", "null", "##ing"]
    write_vocabulary(words, tmp_path / "a.txt")
    assert read_vocabulary(tmp_path / "a.txt") == words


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


@pytest.mark.parametrize("text", ["<eps> 0\nthe 1\n", "  70 the\n  31 of\n", "w,n\nthe,7\nof,3\n"])
def test_a_list_with_counts_or_ids_is_not_taken_for_words(tmp_path, text):
    (tmp_path / "words.txt").write_text(text)
    with pytest.raises(InputError, match="has columns"):
        read_vocabulary(tmp_path / "words.txt")
