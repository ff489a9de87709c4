"""The one Unicode table: built on the driver and sent to the workers with each job."""

import contextlib
import functools
import sys
import unicodedata
import zipfile
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from lnre_spark.text.compiled import cache_home

CODE_POINTS = sys.maxunicode + 1

# An entry holds these flags, the combining class, and the distance to the lower-case form. For a
# character that is RESPELT, the distance is to its plain spelling, which is kept after the entries.
LETTER, MARK, ALONE, FIRST, INNER, JOINER, MIDDLE, ALPHABETIC = (1 << bit for bit in range(8))
RESPELT, UNSTABLE, SHAPER, SHAPED, HEBREW, SIGMA, CASED, LOWER = (1 << bit for bit in range(8, 16))
SPACE, INVISIBLE, CLOSER, APOSTROPHE, STOP, PERIOD, EXCLAMATION = (
    1 << bit for bit in range(16, 23)
)
COMBINING_SHIFT, DISTANCE_SHIFT = 24, 32

_UNSPACED = r"[\p{Han}\p{Hiragana}]"
_IGNORABLE = r"\p{Default_Ignorable_Code_Point}"
_APOSTROPHES = r"[\p{WB=Single_Quote}[\p{WB=MidNumLet}--\p{SB=ATerm}]]"
# Signs that Unicode counts as part of a word: the geresh, Armenian's marks, tone bars.
_SIGNS = r"[\p{WB=ALetter}--\p{Alphabetic}--\p{Decomposition_Type=Compat}]"
_CLASSES = {
    LETTER: r"\p{L}",
    MARK: r"\p{M}",
    ALONE: rf"[\p{{L}}&&{_UNSPACED}]",
    FIRST: rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]",
    INNER: rf"[[\p{{L}}\p{{N}}\p{{M}}{_SIGNS}]--{_UNSPACED}]",
    JOINER: r"['\-\p{Join_Control}]",
    MIDDLE: r"[\p{WB=MidLetter}--[:\ufe13\ufe55\uff1a]]",  # joins letters only; colons split
    ALPHABETIC: r"[\p{WB=ALetter}\p{WB=Hebrew_Letter}\p{M}]",
    SHAPER: r"\p{Join_Control}",
    # Cursive and Indic scripts, whose spelling needs the zero-width joiner and non-joiner.
    SHAPED: r"[\p{L}&&[\p{jt=D}\p{jt=R}\p{jt=L}\p{scx=Arabic}\P{InSC=Other}]]",
    HEBREW: r"\p{WB=Hebrew_Letter}",
    SIGMA: "Σ",  # the one letter whose lower case depends on its neighbours
    CASED: r"[\p{SB=Upper}\p{SB=Lower}]",  # not Georgian, whose sentences start with no capital
    LOWER: r"\p{SB=Lower}",
    SPACE: r"[\s\u200b]",
    INVISIBLE: rf"[{_IGNORABLE}--\u200b]",
    CLOSER: r"[\p{SB=Close}--\p{Ps}]",
    APOSTROPHE: _APOSTROPHES,
    # Unicode's terminators lack Tibetan's shad and the paragraph separator.
    STOP: r"[[\p{SB=STerm}\u0f0d\u0f0e\u2029]--[!?]]",
    PERIOD: r"\p{SB=ATerm}",
    EXCLAMATION: "[!?…]",
}
_STRETCHING = r"[\p{Extender}&&\p{Joining_Type=Join_Causing}]"
_VANISHING = rf"[[{_IGNORABLE}{_STRETCHING}]--[\u200b\p{{Join_Control}}]]"
_HYPHENS = r"[\u2010\u2011\ufe63\uff0d]"
# Raised and lowered letters mean something else than plain ones. Thai, Lao and Hangul letters
# with a compatibility decomposition are themselves the usual spelling.
_FORMS = (
    r"[[\p{Alphabetic}\p{Nd}\p{Radical}\p{WB=Extend}]"
    r"--[\p{dt=None}\p{dt=Canonical}\p{dt=Super}\p{dt=Sub}]"
    r"--[\p{dt=Compat}&&[\p{Thai}\p{Lao}\p{Hangul}]]]"
)
_UNASSIGNED_PLANES = range(0x40000, 0xE0000)
_PRIVATE_PLANES_START = 0xF0000


@dataclass(frozen=True, eq=False)
class CharacterTable:
    """An entry per code point and then the plain spellings, as runs, to travel light."""

    entries: np.ndarray
    run_lengths: np.ndarray

    @functools.cached_property
    def expanded(self) -> np.ndarray:
        return np.repeat(self.entries, self.run_lengths)

    def __reduce__(self) -> tuple[Any, ...]:
        return _received, (self.entries.tobytes(), self.run_lengths.tobytes())


@functools.lru_cache(maxsize=1)
def _received(entries: bytes, run_lengths: bytes) -> CharacterTable:
    """The tasks of one process share a table, so that it is expanded once."""
    return CharacterTable(np.frombuffer(entries, np.int64), np.frombuffer(run_lengths, np.int32))


def unicode_version() -> str:
    """Python's Unicode version (case, NFC) and a digest of the table (character classes)."""
    return f"{unicodedata.unidata_version}+{zlib.crc32(character_table().expanded.data):08x}"


@functools.cache
def character_table() -> CharacterTable:
    """Building it takes a tenth of a small job's time, so it is kept beside the compiled code."""
    import regex

    if (home := cache_home(__name__)) is None:
        return _built_table()
    kept = home.with_name(f"table-{unicodedata.unidata_version}-{regex.__version__}.npz")
    half_written = EOFError, ValueError, zipfile.BadZipFile  # the file has checksums
    with contextlib.suppress(OSError, *half_written), np.load(kept) as arrays:
        return CharacterTable(arrays["entries"], arrays["run_lengths"])
    table = _built_table()
    with contextlib.suppress(OSError):
        np.savez(kept, entries=table.entries, run_lengths=table.run_lengths)
    return table


def _built_table() -> CharacterTable:
    import regex

    codes = np.r_[
        1:0xD800, 0xE000 : _UNASSIGNED_PLANES.start, _UNASSIGNED_PLANES.stop : _PRIVATE_PLANES_START
    ]
    characters = codes.astype("<u4").tobytes().decode("utf-32-le")
    table = np.zeros(CODE_POINTS, np.int64)
    for flag, members in _CLASSES.items():
        for run in regex.finditer(f"{members}+", characters, regex.V1):
            table[codes[run.start() : run.end()]] |= flag

    combining = np.fromiter(map(unicodedata.combining, characters), np.int64)
    table[codes] |= combining << COMBINING_SHIFT

    # NFC may change a character that it replaces, or that can join the one before it.
    apart = "\0".join(characters) + "\0"
    composed, composed_tails = _pieces(unicodedata.normalize("NFC", apart))
    _, joining = _pieces(unicodedata.normalize("NFD", apart))
    table[np.r_[codes[composed != codes], composed_tails, joining]] |= UNSTABLE

    targets = np.arange(CODE_POINTS)
    targets[codes], _ = _pieces(apart.lower())
    spellings: list[int] = []  # each ends in a zero
    for character, plain in _plain_spellings(characters).items():
        table[ord(character)] |= RESPELT
        targets[ord(character)] = CODE_POINTS + len(spellings)
        spellings += [*map(ord, plain), 0]
    table |= (targets - np.arange(CODE_POINTS)) << DISTANCE_SHIFT

    table = np.r_[table, spellings]
    starts = np.flatnonzero(np.r_[True, table[1:] != table[:-1]])
    return CharacterTable(table[starts], np.diff(starts, append=len(table)).astype(np.int32))


def _plain_spellings(characters: str) -> dict[str, str]:
    """What takes the place of each character that is only a way of drawing others."""
    import regex

    def members(of: str) -> list[str]:
        return regex.findall(of, characters, regex.V1)

    fixed = dict.fromkeys(members(_VANISHING), "")
    fixed |= dict.fromkeys(members(rf"[{_APOSTROPHES}--']"), "'")
    fixed |= dict.fromkeys(members(_HYPHENS), "-")
    forms = {form: parts for form in members(_FORMS) if (parts := _decomposition(form))}

    def plain(character: str) -> str:
        if character in forms and character not in fixed:
            return "".join(map(plain, forms[character]))
        return fixed.get(character, character)

    return {character: plain(character) for character in forms | fixed}


def _decomposition(form: str) -> str:
    """Without the space that carries a lone mark; nothing for a sign that stands for a phrase."""
    codes = unicodedata.decomposition(form).split()[1:]
    parts = "".join(chr(int(code, 16)) for code in codes).lstrip(" ")
    return "" if " " in parts else parts


def _pieces(text: str) -> tuple[np.ndarray, np.ndarray]:
    """The first code point of each NUL-ended piece of `text`, and all the later ones."""
    codes = np.frombuffer(text.encode("utf-32-le"), "<u4").astype(np.int64)
    first = np.r_[True, codes[:-1] == 0]
    return codes[first], codes[~first & (codes != 0)]
