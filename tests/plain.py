"""The tokenizers written plainly, a character at a time, as truth for the kernels."""

import functools
import unicodedata
from collections import Counter

import regex


@functools.cache
def _is(character, members):
    return regex.fullmatch(f"[{members}]", character) is not None


def _unspaced(character):
    return _is(character, r"\p{Han}\p{Hiragana}")


def _inner(character):
    return _is(character, r"\p{L}\p{N}\p{M}") and not _unspaced(character)


def words(text, keep_case=False, keep_numbers=False):
    for old, new in zip("\u00ad\ufeff\u2019\u2010\u2011", ["", "", "'", "-", "-"], strict=True):
        text = text.replace(old, new)
    text = unicodedata.normalize("NFC", text)
    tokens, current = [], ""
    for character, following in zip(text, text[1:] + " ", strict=False):
        joins = character in "'-\u200c\u200d" and _inner(following)
        if current and (joins or _inner(character)):
            current += character
            continue
        tokens.append(current)
        current = character if _inner(character) and not _is(character, r"\p{M}") else ""
        if _unspaced(character) and _is(character, r"\p{L}"):
            tokens.append(character)
    tokens = [token for token in (*tokens, current) if token]
    tokens = [t for t in tokens if keep_numbers or any(_is(c, r"\p{L}") for c in t)]
    return tokens if keep_case else [token.replace("İ", "i").lower() for token in tokens]


def sentences(text):
    parts, start = [], 0
    for position in range(len(text)):
        if _ends_sentence(text[:position], text[position], text[position + 1 :]):
            parts.append(text[start:position])
            start = position
    return [tokens for part in (*parts, text[start:]) if (tokens := words(part))]


def _ends_sentence(before, mark, after):
    if mark == "\n":
        return regex.match(r"\s*\n", after) is not None
    if mark not in ".!?…؟":
        return mark in "。！？।॥"
    gap = regex.match(r"""[\p{Pe}\p{Pf}\p{Pi}"']*\s+(.?)""", after)
    if gap is None or mark != ".":
        return gap is not None
    initial = regex.fullmatch(r"\W?\p{L}", before[-2:])
    return not (initial or _is(gap[1], r"\p{Ll}"))


def counts(documents):
    """{word: (tf, df)} from a list of tokens per document."""
    tf = Counter(word for document in documents for word in document)
    df = Counter(word for document in documents for word in set(document))
    return {word: (tf[word], df[word]) for word in tf}
