"""The tokenizers written plainly, a character at a time, as truth for the kernels."""

import functools
import unicodedata
from collections import Counter

import regex

from lnre_spark.text.titles import TITLES

UNSPACED = r"\p{Han}\p{Hiragana}"
INNER = rf"[\p{{L}}\p{{N}}\p{{M}}[\p{{WB=ALetter}}--\p{{Alphabetic}}--\xb8]]--[{UNSPACED}]"
INVISIBLE = r"\p{Default_Ignorable_Code_Point}--\u200b"
APOSTROPHES = "'\u2018\u2019\uff07"
SHAPERS = "\u200c\u200d"
SHAPED = r"\p{L}&&[\p{jt=D}\p{jt=R}\p{jt=L}\p{scx=Arabic}\P{InSC=Other}]"
BLANK = r"[\s\p{Default_Ignorable_Code_Point}]*"
BLANK_LINE = regex.compile(rf"\n{BLANK}\n")
GAP = regex.compile(rf"[[\p{{SB=Close}}--\p{{Ps}}][{INVISIBLE}]]*({BLANK})(.?)", regex.V1)


@functools.cache
def _is(character, members):
    return regex.fullmatch(f"[{members}]", character, regex.V1) is not None


@functools.cache
def _plain(character):
    """A character without what only says how to draw it."""
    if _is(character, INVISIBLE) or character in "\u0640\u07fa\u180a":  # these stretch a word
        return character if character in SHAPERS else ""
    if character in APOSTROPHES:
        return "'"
    if character in "\u2010\u2011\ufe63\uff0d":
        return "-"
    kind, *codes = unicodedata.decomposition(character).split() or [""]
    parts = "".join(chr(int(code, 16)) for code in codes).lstrip(" ")
    is_form = kind.startswith("<") and kind not in ("<super>", "<sub>") and " " not in parts
    is_usual = kind == "<compat>" and _is(character, r"\p{Thai}\p{Lao}\p{Hangul}")
    if is_form and not is_usual and _is(character, r"\p{Alphabetic}\p{Nd}\p{Radical}\uff9e\uff9f"):
        return "".join(map(_plain, parts))
    return character


def _normalised(text):
    kept, base = [], " "  # the last character that is no mark
    for character in "".join(map(_plain, text)):
        if character in SHAPERS and not _is(base, SHAPED):
            continue
        if _is(base, r"\p{WB=Hebrew_Letter}"):
            character = {"'": "\u05f3", '"': "\u05f4"}.get(character, character)
        kept.append(character)
        base = base if _is(character, r"\p{M}") else character
    return unicodedata.normalize("NFC", "".join(kept))


def _joins(before, character, after):
    if character in "\u00b7\u055f\u05f4\u2027":
        letters = r"\p{WB=ALetter}\p{WB=Hebrew_Letter}"
        return _is(before, letters + r"\p{M}") and _is(after, letters) and _begins(after)
    return character in "'-" + SHAPERS and _is(after, INNER)


def _begins(character):
    return _is(character, r"\p{L}\p{N}") and not _is(character, UNSPACED)


def words(text, keep_case=False, keep_numbers=False):
    text = _normalised(text)
    tokens, current = [], ""
    for character, following in zip(text, text[1:] + " ", strict=False):
        if current and (_is(character, INNER) or _joins(current[-1], character, following)):
            current += character
            continue
        tokens.append(current)
        current = character if _begins(character) else ""
        if _is(character, UNSPACED) and _is(character, r"\p{L}"):
            tokens.append(character)
    tokens = [token for token in (*tokens, current) if token]
    tokens = [t for t in tokens if keep_numbers or any(_is(c, r"\p{L}") for c in t)]
    if keep_case:
        return tokens
    return [unicodedata.normalize("NFC", token.replace("İ", "i").lower()) for token in tokens]


def sentences(text):
    parts, start = [], 0
    for position in range(len(text)):
        if _ends_sentence(text, position):
            parts.append(text[start:position])
            start = position
    return [tokens for part in (*parts, text[start:]) if (tokens := words(part))]


def _ends_sentence(text, position):
    mark = text[position]
    if mark == "\n":
        return BLANK_LINE.match(text, position) is not None
    is_period = _is(mark, r"\p{SB=ATerm}")
    if not is_period and mark not in "!?…":
        return _is(mark, r"\p{SB=STerm}\u0f0d\u0f0e\u2029")
    space, following = GAP.match(text, position + 1).groups()
    is_wide = is_period and mark != "."
    if not (space or (_is(following, r"\p{L}") and (is_wide or _is(following, UNSPACED)))):
        return False
    return not (is_period and (_is(following, r"\p{SB=Lower}") or _abbreviates(text[:position])))


def _abbreviates(text):
    """Whether `text` ends in a title or an initial."""
    start = len(text)
    while start and _is(text[start - 1], f"[{INNER}][{INVISIBLE}]"):
        start -= 1
    while start < len(text) and _is(text[start], INVISIBLE):
        start += 1
    before, word = "  " + text[:start], text[start:]
    if before[-1] in APOSTROPHES and _is(before[-2], INNER):
        return word in TITLES
    one_letter = all(_is(each, rf"\p{{M}}[{INVISIBLE}]") for each in word[1:])
    return word in TITLES or (one_letter and _is(word[:1], r"\p{SB=Upper}\p{SB=Lower}"))


def counts(documents):
    """{word: (tf, df)} from a list of tokens per document."""
    tf = Counter(word for document in documents for word in document)
    df = Counter(word for document in documents for word in set(document))
    return {word: (tf[word], df[word]) for word in tf}
