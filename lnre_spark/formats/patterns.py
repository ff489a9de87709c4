"""Globs and hidden names: which paths below a folder are asked for."""

import glob
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

Names = Sequence[str]  # a path, split at its slashes


def is_hidden(name: str) -> bool:
    """As Spark and Hadoop have it."""
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def split_glob(location: str) -> tuple[str, Names]:
    """The folder before the first wildcard, and the rest."""
    if not glob.has_magic(location):
        return location, ()
    root = re.split(r"[*?\[]", location)[0].rpartition("/")[0]
    return root, location[len(root) + 1 :].split("/")


def matches(pattern: Names, file: Names) -> bool:
    """A pattern that matches a folder takes in all that is not hidden there."""
    return any(not left for left in _left_after(pattern, file))


def may_match_inside(pattern: Names, folder: Names) -> bool:
    return any(True for _ in _left_after(pattern, folder))


def _left_after(pattern: Names, path: Names) -> Iterator[Names]:
    """What remains of `pattern` at the end of `path`, for each way of matching them."""
    if pattern and pattern[0] == "**":
        yield from _left_after(pattern[1:], path)
        if path and not is_hidden(path[0]):
            yield from _left_after(pattern, path[1:])
    elif not path:
        yield pattern
    elif not pattern:
        if not any(map(is_hidden, path)):
            yield pattern
    elif _matches_name(pattern[0], path[0]):
        yield from _left_after(pattern[1:], path[1:])


def _matches_name(pattern: str, name: str) -> bool:
    """As in a shell, a wildcard does not stand for the first character of a hidden name."""
    return fnmatchcase(name, pattern) and (pattern[0] == name[0] or not is_hidden(name))
