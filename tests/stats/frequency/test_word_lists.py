import gzip
import random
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


LISTS = [
    "word\nthe\nred\nfox\n",
    "# a comment\nWords\nthe\nred\nfox\n",
    '"the"\n"red"\n"fox"\n',
    ";;; CMUdict\n;;;\nthe  DH AH0\nthe(2)  DH IY0\nred  R EH1 D # colour\nfox  F AA1 K S\n",
    "!SIL SIL\nthe dh ax\nred r eh d\nfox f aa k s\n",
    "the zh ong1 g uo2\nred r axr d\nfox f aa k s\n",
    "the 1.0 DH AH0\nred 0.5 R EH1 D\nfox 1.0 F AA1 K S\n",
    "the\t/ðə/, /ði/\nred\t/ɹɛd/\nfox\t/fɑks/\n",
    "the ðə\nred ɹɛd\nfox fɑks\n",
    "word\tpronunciation\nthe\tDH AH0\nred\tR EH1 D\nfox\tF AA1 K S\n",
    "<eps> 0\nthe 1\nred 2\nfox 3\n#0 4\n",
    "  70 the\n  31 red\n   2 fox\n",
    "1. the 1,000\n2. red 30\n3. fox 2\n",
    "the -1.25\nred -2e-3\nfox 0\n",
    "word count\nthe 7\nred 3\nfox 1\n",
    "w,n\nthe,7\nred,3\nfox,1\n",
    "Top words, by hand\n\nword,count\nthe,7\nred,3\nfox,1\n",
    "the, 7\nred, 3\nfox, 1\n",
    "1,the\n2,red\n3,fox\n",
    ",0\n0,the\n1,red\n2,fox\n",
    "Rank;Type;Word;Share\n1;det;the;0,5\n2;adj;red;0,3\n3;noun;fox;0,2\n",
    '"","x"\n"1","the"\n"2","red"\n"3","fox"\n',
    '"x"\n"1" "the"\n"2" "red"\n"3" "fox"\n',
    "k\tf\ttype\n1\t7\tthe\n2\t3\tred\n3\t1\tfox\n",
    "the\tdet\nred\tadj\nfox\tnoun\n",
    "pos,word\ndet,the\nadj,red\nnoun,fox\n",
]


@pytest.mark.parametrize("name", ["words.txt", "words.csv"])
@pytest.mark.parametrize("text", LISTS)
def test_lists_as_people_have_them_give_their_words(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    assert read_vocabulary(tmp_path / name) == ["the", "red", "fox"]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.dic", "3\nthe\nred/SM\nfox/M po:noun\n", ["the", "red", "fox"]),
        ("a.txt", 'word 9\nnew york 7\n1984 5\n" 4\n, 3\n', ["word", "new york", "1984", '"', ","]),
        ("a.txt", "word W ER1 D\nred R EH1 D\n", ["word", "red"]),
        ("a.txt", "red R EH1 D\n", ["red"]),
        ("a.txt", "; by hand\nred 9\n; 5\n# 3\n", ["red", ";", "#"]),
        ("a.txt", "new york\nlos angeles\n", ["new york", "los angeles"]),
        ("a.txt", "word\nwork\nworld\n", ["word", "work", "world"]),
        ("a.csv", 'token\n"the"\n"1,5"\n""""\nof,\n', ["the", "1,5", '"', "of"]),
    ],
)
def test_words_that_look_like_something_else(tmp_path, name, text, expected):
    (tmp_path / name).write_text(text)
    assert read_vocabulary(tmp_path / name) == expected


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.txt", "the, red, fox\n", "line 1: .* has columns"),
        ("a.csv", "the,der\nred,rot\n", "line 1: .* has columns"),
        ("a.txt", "1 5\n2 7\n", "line 1: .* has columns"),
        ("a.txt", "the red 5\nred fox 3\n", "line 1: .* has columns"),
        ("a.txt", "1\tthe\n2\tred\n\nfox\n3\thas\n", "line 4: .* too few"),
        ("a.csv", 'the\n"\nof\n', "line 2: .* spans lines"),
        ("a.json", '{"the": 1}', "is JSON"),
    ],
)
def test_an_unclear_list_is_refused(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        read_vocabulary(tmp_path / name)


@pytest.mark.parametrize("name", ["vocab.txt", "a.txt", "a.csv", "a.tsv", "a.vocab"])
def test_our_own_lists_read_back(tmp_path, name):
    odd = ["word", "Words", "type", "the", "a,1", "b;2", '"c"', '"d"', "7", "e/F", "#0", ";;;"]
    odd += [] if name == "a.vocab" else ["route 66", "red R EH1 D"]
    choose = random.Random(1)
    for _ in range(500):
        words = choose.sample(odd, choose.randint(1, 4))
        write_vocabulary(words, tmp_path / name)
        assert read_vocabulary(tmp_path / name) == (sorted(words) if name == "a.vocab" else words)


def test_vocab_txt_has_no_header(tmp_path):
    write_vocabulary(["word", "the"], tmp_path / "vocab.txt")
    assert (tmp_path / "vocab.txt").read_text() == "word\nthe\n"
    assert read_vocabulary(tmp_path / "vocab.txt") == ["word", "the"]


def test_a_file_that_unpacks_past_the_limit_is_refused_unread(tmp_path):
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(b"a\n" * 5_000_000) * 1000)
    with pytest.raises(InputError, match="limit of 20,000,000 lines"):
        read_vocabulary(tmp_path / "a.txt.gz")


def test_joined_files_and_lists_of_numbers(tmp_path):
    (tmp_path / "a.txt").write_bytes("1,000\n".encode("utf-8-sig") + "2,5\n".encode("utf-8-sig"))
    assert read_vocabulary(tmp_path / "a.txt") == ["1,000", "2,5"]
