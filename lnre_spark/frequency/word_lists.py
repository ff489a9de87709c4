"""Word lists: plain, one word a line, and the CMU toolkit's .vocab."""

import re
from collections.abc import Iterable

from lnre_spark.errors import InputError
from lnre_spark.files.paths import Location
from lnre_spark.frequency.text_files import file_kind, read_lines, write_lines

ASCII_SPACE = " \t\n\r\v\f"
CMU_WORD_BYTES = 500

_PADDING = " \t"
_NUMBER_COLUMN = re.compile(r"^\d+ |\D[ ,;]\d+$")  # a count or an id beside the word
_BREAKS_A_LINE = re.compile(r"^$|^[ \ufeff]| $|[\t\n\r\0\ud800-\udfff]")


def read_vocabulary(
    path: Location, encoding: str = "utf-8", *, cmu: bool | None = None
) -> list[str]:
    """The words of a file with one word a line, in its order, each once.

    Empty lines and the spaces around a word are dropped. With `cmu` (by default, if the name
    ends in .vocab) so are comments, which start with ``##``.
    """
    cmu = file_kind(path) == "vocab" if cmu is None else cmu
    words = [line.strip(_PADDING) for line in read_lines(path, encoding)]
    numbered = 2 * sum(map(bool, map(_NUMBER_COLUMN.search, words))) > max(sum(map(bool, words)), 1)
    for line, word in enumerate(words, start=1):
        if ("\t" in word or (numbered and _NUMBER_COLUMN.search(word))) and not (
            cmu and word.startswith("##")
        ):
            raise InputError(f"{path}, line {line}: {word[:40]!r} has columns; keep only the words")
    return [word for word in dict.fromkeys(words) if word and not (cmu and word.startswith("##"))]


def write_vocabulary(words: Iterable[str], path: Location, *, cmu: bool | None = None) -> None:
    """Write one word a line, in the order given. A word that would not read back is refused.

    With `cmu` (by default, if the name ends in .vocab) the words are sorted in byte order, as
    the CMU toolkit needs them.
    """
    cmu = file_kind(path) == "vocab" if cmu is None else cmu
    words = list(words)
    for word in words:
        if (word.startswith("##") or unfit_for_cmu(word)) if cmu else _BREAKS_A_LINE.search(word):
            raise unwritable(word, path)
    write_lines(sorted(words) if cmu else words, path)  # code point order is UTF-8's byte order


def unfit_for_cmu(word: str) -> bool:
    """Whether the CMU toolkit would read `word` as no word, or as several."""
    size = len(word.encode(errors="replace"))
    spaced = not set(word).isdisjoint(ASCII_SPACE)
    return size > CMU_WORD_BYTES or spaced or bool(_BREAKS_A_LINE.search(word))


def unwritable(word: str, path: Location) -> InputError:
    return InputError(f"the word {word[:60]!r} would not read back from {path}; leave it out")
