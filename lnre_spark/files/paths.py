"""Local paths and object-store URIs, behind one interface."""

import os
import re
from typing import IO, Any

import fsspec
from fsspec import AbstractFileSystem

from lnre_spark.errors import InputError

Location = str | os.PathLike[str]

_EXTRAS = {"s3": "s3", "s3a": "s3", "gs": "gcs", "abfs": "azure", "abfss": "azure"}


def absolute(location: Location) -> str:
    """A URI as it is, or an absolute local path."""
    text = os.fspath(location)
    if text.startswith("file:"):
        text = "/" + text.removeprefix("file:").lstrip("/")
    return text.rstrip("/") if is_uri(text) else os.path.abspath(os.path.expanduser(text))


def is_uri(location: str) -> bool:
    return "://" in location or location.startswith("dbfs:/")


def join(location: Location, *names: str) -> str:
    return "/".join([absolute(location).rstrip("/"), *names])


def for_spark(location: Location) -> str:
    """The name under which Spark finds what the driver finds at `location`."""
    text = absolute(location)
    # A bare path would mean the cluster's default file system; volumes are the exception.
    return text if is_uri(text) or text.startswith("/Volumes/") else f"file:{text}"


def escape_glob(path: str) -> str:
    """`path` for Spark's readers, which would take brackets and stars in it as a pattern."""
    return re.sub(r"([\\*?\[\]{}])", r"\\\1", path)


def filesystem(location: Location) -> tuple[AbstractFileSystem, str]:
    """The file system that holds `location`, and the path within it."""
    text = absolute(location)
    if not is_uri(text):
        return fsspec.filesystem("file"), text
    scheme = text.partition(":")[0]
    try:
        # Spark writes behind this client's back, so a cached listing would be stale.
        return fsspec.core.url_to_fs(text, use_listings_cache=False)
    except (ImportError, ValueError) as error:
        step = f"install the extra '{_EXTRAS[scheme]}'" if scheme in _EXTRAS else "check the scheme"
        raise InputError(f"cannot open {text}: {error}; {step}") from error


def open_file(location: Location, mode: str = "rb", **options: Any) -> IO[Any]:
    """Open a path or URI; `options` (compression, encoding, newline) are those of fsspec."""
    system, path = filesystem(location)
    try:
        return system.open(path, mode, **options)
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        cause = error.strerror or "no such file"
        raise InputError(f"cannot open {location}: {cause.lower()}; check the path") from error
