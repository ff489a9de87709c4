"""Word lists: plain, one word a line, and the CMU toolkit's .vocab."""

import re
from collections.abc import Iterable

from lnre_spark.errors import InputError
from lnre_spark.files.paths import Location
from lnre_spark.stats.frequency.tables import split_cells
from lnre_spark.stats.frequency.text_files import file_kind, read_lines, write_lines

ASCII_SPACE = " \t\n\r\v\f"
CMU_WORD_BYTES = 500

_PADDING = " \t"
# What a few words may look like, but not most of a list.
_NOT_WORDS = {
    "has columns": re.compile(r"^\d+(?: |[,;]\D)|\D[,;]|\D -?[\d.]*\d(?:[eE][-+]?\d+)?$"),
    "is in quotation marks": re.compile(r'^".+"$'),
}
_BREAKS_A_LINE = re.compile(r"^$|^[ \ufeff]| $|[\t\n\r\0\ud800-\udfff]")


def read_vocabulary(
    path: Location, encoding: str = "utf-8", *, cmu: bool | None = None
) -> list[str]:
    """The words of a file with one word a line, in its order, each once.

    Empty lines and the spaces around a word are dropped. With `cmu` (by default, if the name
    ends in .vocab) so are comments, which start with ``##``. A .csv file has one column.
    """
    cmu = file_kind(path) == "vocab" if cmu is None else cmu
    lines = read_lines(path, encoding)
    if file_kind(path) == "csv":
        numbered = {line: "\t".join(row) for line, row in split_cells(lines, path).items()}
    else:
        numbered = dict(enumerate(lines, start=1))
    words = {
        line: word
        for line, text in numbered.items()
        if (word := text.strip(_PADDING)) and not (cmu and word.startswith("##"))
    }
    _require_bare_words(words, path)
    return list(dict.fromkeys(words.values()))


def _require_bare_words(words: dict[int, str], path: Location) -> None:
    faults = [(line, "has columns") for line, word in words.items() if "\t" in word]
    faults += [(line, "spans lines") for line, word in words.items() if "\n" in word]
    for fault, pattern in _NOT_WORDS.items():
        lines = [line for line, word in words.items() if pattern.search(word)]
        if 2 * len(lines) > len(words):
            faults.append((lines[0], fault))
    for line, fault in faults:
        raise InputError(f"{path}, line {line}: {words[line][:40]!r} {fault}; keep only the words")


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
    words = sorted(words) if cmu else words  # code point order is UTF-8's byte order
    if file_kind(path) == "csv":
        words = ['"' + w.replace('"', '""') + '"' if {*',"'} & {*w} else w for w in words]
    write_lines(words, path)


def unfit_for_cmu(word: str) -> bool:
    """Whether the CMU toolkit would read `word` as no word, or as several."""
    size = len(word.encode(errors="replace"))
    spaced = not set(word).isdisjoint(ASCII_SPACE)
    return size > CMU_WORD_BYTES or spaced or bool(_BREAKS_A_LINE.search(word))


def unwritable(word: str, path: Location) -> InputError:
    return InputError(f"the word {word[:60]!r} would not read back from {path}; leave it out")
