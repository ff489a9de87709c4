"""Private folders of files for the engine to read, and which of those files is damaged."""

import atexit
import collections
import os
import shutil
import tempfile
from collections.abc import Mapping

_LATEST: collections.deque[list[str]] = collections.deque(maxlen=16)  # the files of each folder


def lasting_folder() -> str:
    """It goes when this process ends, as frames may read it until then."""
    folder = tempfile.mkdtemp(prefix="lnre-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def folder_of_links(files: Mapping[str, str]) -> str:
    """Given Parquet files by the paths that their links are to have in it."""
    folder = lasting_folder()
    for name, file in files.items():
        if "/" in name:
            os.makedirs(os.path.dirname(f"{folder}/{name}"), exist_ok=True)
        os.symlink(file, f"{folder}/{name}")
    _LATEST.appendleft(list(files.values()))
    return folder


def damaged_input() -> str | None:
    """The first of the files linked lately that Arrow cannot read either. Sail names none."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    for path in dict.fromkeys(path for files in list(_LATEST) for path in files):
        try:
            with pq.ParquetFile(path) as file:
                for batch in file.iter_batches(1024):
                    batch.validate(full=True)
        except (pa.ArrowException, OSError):
            return path
    return None
