import itertools
import runpy
import sys

import pyarrow as pa
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from lnre_spark.errors import InputError
from lnre_spark.text import encoder
from lnre_spark.text.encoder import Encoder
from lnre_spark.text.tokenizer import Tokenizer
from tests import plain

TRICKY = (
    "aAbZ19 \n\r\t\x00\x0b\x1c\x85\xa0.!?…؟。！？।॥'\"’‐‑-)”«_<=\u00ad\ufeff\u200c\u200d"
    "\u0301\u0323\u0338\u0345\u093c\u094dकΣσΟİıßẞȺǅ中あガー々〇ᄀ\u1161\u11a8가\u212b\u0958\ufb2c½😀𐐀"
)
characters = st.one_of(
    st.sampled_from(TRICKY), st.sampled_from("aB .\n"), st.characters(exclude_categories=["Cs"])
)
texts = st.lists(st.text(characters, max_size=90), max_size=4)


def runs(values, offsets):
    return [values[start:end] for start, end in itertools.pairwise(offsets)]


def tokenize(documents, sentences=False, kind=None, **options):
    coder = Encoder(Tokenizer(**options))
    tokens = coder.encode(pa.array(documents, kind or pa.string()), sentences=sentences)
    spelt = coder.lexicon.words().take(tokens.ids).to_pylist()
    assert len(set(spelt)) == len(coder.lexicon)
    return runs(spelt, tokens.sentences if sentences else tokens.documents)


@settings(max_examples=400)
@given(texts, st.booleans(), st.booleans())
@example(["a" * 63, "b" * 64, "c" * 65, "d" * 23 + " " + "d" * 24 + " " + "d" * 23 + "e"], 0, 0)
def test_words_equal_the_plain_version(documents, keep_case, keep_numbers):
    options = {"keep_case": bool(keep_case), "keep_numbers": bool(keep_numbers)}
    twice = documents * 2  # the second reading comes from the cache
    assert tokenize(twice, **options) == [plain.words(text, **options) for text in twice]


@settings(max_examples=400)
@given(texts)
@example(["Mr. Smith met J. Doe, etc. and left.\r\n \r\n“Why?” he said.” Yes…\xa0no。好"])
def test_sentences_equal_the_plain_version(documents):
    expected = [sentence for text in documents for sentence in plain.sentences(text)]
    assert tokenize(documents, sentences=True) == expected


@given(texts)
def test_whitespace_changes_nothing(documents):
    def split(text):
        return [word.decode() for word in text.encode().split()]

    assert tokenize(documents, name="whitespace") == list(map(split, documents))
    lines = [split(line) for text in documents for line in text.split("\n")]
    assert tokenize(documents, sentences=True, name="whitespace") == list(filter(None, lines))


@pytest.fixture(scope="module")
def reference(shared):
    return runpy.run_path(str(shared / "reference/words.py"))


@settings(max_examples=200)
@given(text=st.text(characters, max_size=90))
def test_the_plain_version_equals_the_reference(reference, text):
    assert plain.words(text) == reference["words"](text)
    assert plain.sentences(text) == reference["sentences"](text)


@pytest.mark.slow
def test_every_code_point_equals_the_reference(reference):
    codes = itertools.chain(range(0xD800), range(0xE000, sys.maxunicode + 1))
    text = " ".join(f"{c} e{c}Σ{c}. {c}" for c in map(chr, codes))
    assert tokenize([text], sentences=True) == reference["sentences"](text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("İstanbul istanbul", ["istanbul", "istanbul"]),
        ("ΟΔΟΣ οδος", ["οδος", "οδος"]),
        ("çocuk c\u0327ocuk cocuk", ["çocuk", "çocuk", "cocuk"]),
        ("Don’t re\u2011enter 3-4 B52s", ["don't", "re-enter", "b52s"]),
    ],
)
def test_words_that_other_tokenizers_get_wrong(text, expected):
    assert tokenize([text]) == [expected]


def test_ready_tokens_are_taken_unchanged():
    tokens = [["A b", None, "", "7"], None, [], ["a\xa0b", "x" * 40]]
    expected = [["A b", "7"], [], [], ["a\xa0b", "x" * 40]]
    assert tokenize(tokens, kind=pa.list_(pa.string())) == expected
    nested = pa.list_(pa.large_list(pa.large_string()))
    assert tokenize([tokens, [["z"]]], kind=nested) == [[*expected[0], *expected[3]], ["z"]]
    assert tokenize([tokens], sentences=True, kind=nested) == [expected[0], expected[3]]


def test_the_lexicon_grows_in_the_middle_of_a_document():
    words = [f"w{number}" + "x" * (number % 30) for number in range(150_000)]
    assert tokenize([" ".join(words * 2)]) == [words * 2]


def test_dropped_tokens_are_counted():
    assert Encoder(Tokenizer()).encode(pa.array(["1 a 1 2—3 - 4a"])).dropped == 4


def test_bytes_that_are_not_utf8_are_refused():
    with pytest.raises(InputError, match="not UTF-8"):
        Encoder(Tokenizer()).encode(pa.array([b"caf\xe9"]).view(pa.string()))


def test_a_document_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(encoder, "MAX_DOCUMENT_BYTES", 5)
    with pytest.raises(InputError, match="split it"):
        list(encoder.pieces(pa.record_batch([pa.array(["a", "abcdef"])], ["text"])))
