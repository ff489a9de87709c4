"""The one Unicode table: built on the driver and sent to the workers with each job."""

import functools
import sys
import unicodedata
from dataclasses import dataclass

import numpy as np

# An entry holds these flags, the combining class and the distance to the lower-case form.
LETTER, ALONE, FIRST, INNER, JOINER, UNSTABLE, SIGMA = (1 << bit for bit in range(7))
SPACE, CLOSER, LOWER, WORD, STOP, EXCLAMATION = (1 << bit for bit in range(7, 13))
COMBINING_SHIFT, DISTANCE_SHIFT = 16, 32

VANISHING = "\u00ad\ufeff"
_RESPELT = {"\u2019": "'", "\u2010": "-", "\u2011": "-", "\u0130": "i"}
_UNSPACED = r"[\p{Han}\p{Hiragana}]"
_CLASSES = {
    LETTER: r"\p{L}",
    ALONE: rf"[\p{{L}}&&{_UNSPACED}]",
    FIRST: rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]",
    INNER: rf"[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]",
    JOINER: "['\\-\u200c\u200d\u2019\u2010\u2011]",
    UNSTABLE: f"[{VANISHING}]",
    SIGMA: "Σ",  # the one letter whose lower case depends on its neighbours
    SPACE: r"\s",
    CLOSER: r"[\p{Pe}\p{Pf}\p{Pi}\"']",
    LOWER: r"\p{Ll}",
    WORD: r"\w",
    STOP: "[。！？।॥]",
    EXCLAMATION: "[!?…؟]",
}
_UNASSIGNED_PLANES = range(0x40000, 0xE0000)
_PRIVATE_PLANES_START = 0xF0000


@dataclass(frozen=True, eq=False)
class CharacterTable:
    """An entry per code point, as runs, which take a few kilobytes."""

    entries: np.ndarray
    run_lengths: np.ndarray

    def expanded(self) -> np.ndarray:
        return np.repeat(self.entries, self.run_lengths)


def unicode_version() -> str:
    """Python's Unicode version (case, NFC) and a digest of the table (character classes)."""
    import zlib

    return f"{unicodedata.unidata_version}+{zlib.crc32(character_table().expanded().data):08x}"


@functools.cache
def character_table() -> CharacterTable:
    import regex

    codes = np.r_[
        1:0xD800, 0xE000 : _UNASSIGNED_PLANES.start, _UNASSIGNED_PLANES.stop : _PRIVATE_PLANES_START
    ]
    characters = codes.astype("<u4").tobytes().decode("utf-32-le")
    table = np.zeros(sys.maxunicode + 1, np.int64)
    for flag, members in _CLASSES.items():
        for run in regex.finditer(f"{members}+", characters, regex.V1):
            table[codes[run.start() : run.end()]] |= flag

    combining = np.fromiter(map(unicodedata.combining, characters), np.int64)
    table[codes] |= combining << COMBINING_SHIFT

    apart = "\0".join(characters) + "\0"
    lower, _ = _pieces(apart.translate(str.maketrans(_RESPELT)).lower())
    table[codes] |= (lower - codes) << DISTANCE_SHIFT

    # NFC may change a character that it replaces, or that can join the one before it.
    composed, composed_tails = _pieces(unicodedata.normalize("NFC", apart))
    _, joining = _pieces(unicodedata.normalize("NFD", apart))
    table[np.r_[codes[composed != codes], composed_tails, joining]] |= UNSTABLE

    starts = np.flatnonzero(np.r_[True, table[1:] != table[:-1]])
    return CharacterTable(table[starts], np.diff(starts, append=len(table)))


def _pieces(text: str) -> tuple[np.ndarray, np.ndarray]:
    """The first code point of each NUL-ended piece of `text`, and all the later ones."""
    codes = np.frombuffer(text.encode("utf-32-le"), "<u4").astype(np.int64)
    first = np.r_[True, codes[:-1] == 0]
    return codes[first], codes[~first & (codes != 0)]
