"""Files under other names, in a private folder that only an engine on this machine can see."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Mapping

from lnre_spark.errors import InputError
from lnre_spark.files.paths import filesystem, in_parallel, is_uri, reaching
from lnre_spark.formats.base import Listing, SourceFile

_MOST_FETCHED_BYTES = 10 << 30


def private_folder() -> str:
    """It lasts as long as this process, as frames may read it at any time."""
    folder = tempfile.mkdtemp(prefix="lnre-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def folder_of_aliases(listing: Listing, files: Mapping[str, SourceFile]) -> str:
    """Given each file by its path in that folder. Local ones are linked, and others fetched."""
    if is_uri(listing.root) and listing.size > _MOST_FETCHED_BYTES:
        raise InputError(
            f"the engine cannot read {listing.root} itself, and it is above the limit of "
            f"{_MOST_FETCHED_BYTES >> 30} GiB for fetching it; copy it to a disk, or run under "
            "spark-submit with the connector for that storage"
        )
    folder = private_folder()

    def place(name: str) -> None:
        location, alias = files[name].location, f"{folder}/{name}"
        if "/" in name:
            os.makedirs(os.path.dirname(alias), exist_ok=True)
        if not is_uri(location):
            os.symlink(location, alias)
            return
        with reaching(location):
            system, path = filesystem(location)
            system.get_file(path, alias)

    list(in_parallel(place, files))
    return folder
