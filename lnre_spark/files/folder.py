"""A folder that this program writes to, on disk or in an object store."""

import contextlib
from collections.abc import Iterator

from lnre_spark.errors import InputError
from lnre_spark.files.paths import Location, absolute, filesystem, is_uri


class Folder:
    def __init__(self, location: Location, option: str) -> None:
        """`option` is the flag that named it, for messages."""
        self.location = absolute(location)
        self._option = option
        self._system, self._path = filesystem(location)
        self._is_object_store = is_uri(self.location) and not self.location.startswith("hdfs:")

    def _inside(self, *names: str) -> str:
        return "/".join([self._path, *names])

    def _names(self, *folder: str) -> list[str]:
        try:
            entries = self._system.ls(self._inside(*folder), detail=False)
        except (FileNotFoundError, NotADirectoryError):
            return []
        return sorted(entry.rstrip("/").rpartition("/")[2] for entry in entries)

    def _make(self, *folder: str) -> None:
        # An object store needs no folders, and would answer by creating a mistyped bucket.
        if not self._is_object_store:
            self._system.makedirs(self._inside(*folder), exist_ok=True)

    def _remove(self, *names: str) -> None:
        with contextlib.suppress(OSError):  # another run was quicker, or the next one will do it
            self._system.rm(self._inside(*names), recursive=True)

    def _refuse_a_file(self) -> None:
        if self._system.isfile(self._path):
            raise InputError(f"{self.location} is a file; give {self._option} a folder")

    def _not_ours(self, name: str) -> InputError:
        return InputError(
            f"{self.location} holds files that lnre did not write, such as {name}; "
            f"give {self._option} a new or empty folder"
        )

    @contextlib.contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"cannot write to {self.location}: {error.strerror or error}; "
                f"check its permissions and free space, or give {self._option} another folder"
            ) from error
