import pytest
import regex

from lnre_spark.corpus.class_patterns import class_pattern
from lnre_spark.text.tokenizer import Tokenizer

WORDS = ["don't", "café", "cafe", "final", "fal", "οδος", "re-enter", "ג׳ון", "b52"]
CASES = [
    ("N’T$", ["don't"]),
    (r"\u2019", ["don't"]),
    ("e\u0301$", ["café"]),
    ("^cafE\u0301?$", ["café"]),
    ("[E\u0301’]", ["don't", "café"]),
    ("^ﬁ?nal", ["final"]),
    ("Σ$", ["οδος"]),
    ("[x\u2010z]", ["re-enter"]),
    ("^[A-C]+[０-９]", ["b52"]),
    ("ג'", ["ג׳ון"]),
    (r"^\p{L}{2}\W\S+R$", ["re-enter"]),
]


@pytest.mark.parametrize(("pattern", "expected"), CASES)
def test_a_pattern_finds_words_however_it_spells_them(pattern, expected):
    found = regex.compile(class_pattern(pattern, Tokenizer())).search
    assert list(filter(found, WORDS)) == expected


@pytest.mark.parametrize(
    "pattern",
    [
        r"\p{Lu}\PL\W\x4A\cA\B",
        r"(?U)(?<Stem>a)\k<Stem>(?<!b)",
        r"[^\p{Lu}&&[Z-a]]",
        "a\\",
        "[(",
        "",
    ],
)
def test_syntax_stays(pattern):
    assert class_pattern(pattern, Tokenizer()) == pattern


def test_only_what_the_tokenizer_changes_is_changed():
    assert class_pattern(r"\QA.’\E", Tokenizer()) == r"\Qa.'\E"
    assert class_pattern("A’", Tokenizer(keep_case=True)) == "A'"
    assert class_pattern("A’", Tokenizer("whitespace")) == class_pattern("A’", None) == "A’"
