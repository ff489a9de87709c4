"""Which files make up a corpus, and in which format."""

import glob
import os
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from fsspec import AbstractFileSystem
from fsspec.implementations.local import LocalFileSystem

from lnre_spark.errors import InputError
from lnre_spark.files.output import MARKER
from lnre_spark.files.paths import Location, absolute, filesystem

_FORMATS = {
    "parquet": "parquet", "parq": "parquet", "pq": "parquet",
    "jsonl": "json", "ndjson": "json", "json": "json",
    "csv": "csv", "tsv": "csv",
    "txt": "text",
}  # fmt: skip
_PACKED_DATA = re.compile(rf"\.({'|'.join(_FORMATS)})\.(zstd?|zip|7z|lz4|br|snappy|\d+)$", re.I)
_SUFFIX = re.compile(r"\.([^.]*)(?:\.(?:gz|bz2|xz))?$")
_LARGEST_MANIFEST = 1 << 20
_DELTA_LOG = "_delta_log"


@dataclass(frozen=True, order=True)
class SourceFile:
    location: str
    size: int
    version: str  # changes when the file is rewritten: its entity tag or time of change


@dataclass(frozen=True)
class Listing:
    root: str  # the folder below which name=value folders are columns
    format: str  # parquet, json, csv, text, or delta, which has no files of its own
    files: tuple[SourceFile, ...]

    @property
    def has_encoding(self) -> bool:
        """Whether `--encoding` is that of these files."""
        return self.format in ("json", "csv", "text")


def list_files(location: Location) -> Listing | None:
    """The corpus at a file, folder or glob; None if nothing is there."""
    given = absolute(location)
    system, path = filesystem(given)
    prefix = given.removesuffix(path)
    if system.isfile(path):
        root, found = posixpath.dirname(path), {path: system.info(path)}
    elif system.isdir(path):
        if system.exists(f"{path}/{_DELTA_LOG}"):
            return Listing(given, "delta", ())
        root, found = path, _visible(_find(system, path), path)
    elif glob.has_magic(path) and (matches := system.glob(path, detail=True)):
        root, found = posixpath.dirname(re.split(r"[*?\[]", path)[0]), {}
        for match, info in matches.items():
            found |= _find(system, match) if system.isdir(match) else {match: info}
        folders = {str(each) for name in found for each in PurePosixPath(name).parents}
        folders = {folder for folder in folders if folder.startswith(f"{root}/")}
        markers = filter(system.exists, (f"{folder}/{MARKER}" for folder in folders))
        found = _visible(found | dict.fromkeys(markers), root)
    else:
        return None
    _refuse_delta(system, {posixpath.dirname(name) for name in found}, location)
    kind, names = _choose_format(system, sorted(found), location)
    files = (SourceFile(prefix + name, *_size_and_version(system, found[name])) for name in names)
    return Listing(prefix + root, kind, tuple(files))


def _find(system: AbstractFileSystem, folder: str) -> dict[str, Any]:
    if not isinstance(system, LocalFileSystem):
        return system.find(folder, detail=True)
    # fsspec's own walk follows no links, and takes a folder that it cannot read for an empty one.
    try:
        entries = system.ls(folder, detail=True)
    except OSError as error:
        raise InputError(f"cannot list {folder}: {error.strerror}; check its permissions") from None
    found: dict[str, Any] = {}
    for info in entries:
        name = info["name"]
        if not os.path.isdir(name):
            found[name] = info
        elif not is_hidden(posixpath.basename(name)):
            leads_back = Path(folder).resolve().is_relative_to(Path(name).resolve())
            found |= {} if leads_back else _find(system, name)
    return found


def is_hidden(name: str) -> bool:
    return name.startswith((".", "_")) and "=" not in name


def _visible(found: dict[str, Any], root: str) -> dict[str, Any]:
    """Without hidden files, writers' bookkeeping, and this program's output in a subfolder."""
    outputs = tuple(
        name.removesuffix(MARKER)
        for name in found
        if name.endswith(f"/{MARKER}") and name != f"{root}/{MARKER}"
    )
    return {
        name: info
        for name, info in found.items()
        if not (any(map(is_hidden, name.removeprefix(root).split("/"))) or name.startswith(outputs))
    }


def _refuse_delta(system: AbstractFileSystem, folders: set[str], location: Location) -> None:
    """Read as Parquet, a Delta table's files would bring back its deleted rows."""
    for table in {re.sub(r"(/[^/]+=[^/]*)+$", "", folder) for folder in folders}:
        if system.exists(f"{table}/{_DELTA_LOG}"):
            raise InputError(
                f"{location} takes files from the Delta table {table}, deleted rows included; "
                "give the table's own folder, and filter with --where"
            )


def _choose_format(
    system: AbstractFileSystem, names: list[str], location: Location
) -> tuple[str, list[str]]:
    by_format: dict[str, list[str]] = {}
    for name in names:
        suffix = _suffix(name)
        if suffix in _FORMATS:
            by_format.setdefault(_FORMATS[suffix], []).append(name)
        elif system.cat_file(name, 0, 4) == b"PAR1":  # Hive gives its files no suffix
            by_format.setdefault("parquet", []).append(name)
        elif _PACKED_DATA.search(name):
            raise InputError(
                f"cannot read {name}; unpack it, compress it with gzip, bzip2 or xz instead, "
                "or leave it out with a glob"
            )
    if "parquet" in by_format:  # notes and manifests lie beside Parquet files
        by_format.pop("text", None)
        if all(
            name.endswith(".json") and system.size(name) < _LARGEST_MANIFEST
            for name in by_format.get("json", [])
        ):
            by_format.pop("json", None)
    elif len(by_format) > 1 and all(map(_is_read_me, by_format.get("text", []))):
        by_format.pop("text", None)
    if not by_format:
        raise InputError(
            f"{location} holds no .parquet, .jsonl, .csv or .txt file; check the path, "
            "or convert the corpus to one of these"
        )
    if len(by_format) > 1:
        first, second, *_ = (posixpath.basename(group[0]) for group in by_format.values())
        ending = first[first.lower().rfind(f".{_suffix(first)}") :]
        raise InputError(
            f"{location} mixes formats ({first}, {second}); "
            f"choose one with a quoted glob such as '{location}/**/*{ending}'"
        )
    return by_format.popitem()


def _suffix(name: str) -> str:
    """Under that of gzip, bzip2 or xz."""
    match = _SUFFIX.search(name.rpartition("/")[2].lower())
    return match[1] if match else ""


def _is_read_me(name: str) -> bool:
    return posixpath.basename(name).lower().startswith(("readme", "licen"))


def _size_and_version(system: AbstractFileSystem, info: dict[str, Any]) -> tuple[int, str]:
    if info.get("islink"):
        info = system.info(info["name"])
    keys = ("ETag", "etag", "mtime", "LastModified", "last_modified", "created")
    return info["size"], next((str(info[key]) for key in keys if info.get(key)), "")
