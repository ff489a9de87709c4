"""A glance at local files, to tune the engine before it starts. No result depends on it."""

import contextlib
import glob
import itertools
import os
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq

_BRIEF_JOB_BYTES = 200 << 20
_BRIEF_JOB_FILES = 10_000
_LONG_DOCUMENT_BYTES = 100_000
_SAMPLED_FILES = 8


def is_small(location: str) -> bool:
    files = size = 0
    with contextlib.suppress(OSError):  # reading the corpus will say what is wrong
        for path in _local_files(location):
            files += 1
            size += os.path.getsize(path)
            if size >= _BRIEF_JOB_BYTES or files > _BRIEF_JOB_FILES:
                return False
    return files > 0


def has_long_documents(location: str) -> bool:
    with contextlib.suppress(OSError, pa.ArrowException):
        paths = itertools.islice(_local_files(location), _SAMPLED_FILES)
        return any(_document_bytes(path) >= _LONG_DOCUMENT_BYTES for path in paths)
    return False


def _document_bytes(path: str) -> float:
    """About: a document is a text file, a row of Parquet, or a line of anything else."""
    if path.endswith(".txt") or not os.path.isfile(path):
        return os.path.getsize(path)
    with open(path, "rb") as file:
        start = file.read(4 * _LONG_DOCUMENT_BYTES)
    if not start.startswith(b"PAR1"):
        return len(start) / (start.count(b"\n") + 1)
    footer = pq.read_metadata(path)
    size = sum(footer.row_group(each).total_byte_size for each in range(footer.num_row_groups))
    return size / max(footer.num_rows, 1)


def _local_files(location: str) -> Iterator[str]:
    for path in [location] if os.path.exists(location) else glob.iglob(location):
        if os.path.isfile(path):
            yield path
        for folder, _, names in os.walk(path):
            yield from (os.path.join(folder, name) for name in names)
