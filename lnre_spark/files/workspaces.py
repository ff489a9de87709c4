"""The private folders in which runs work, and the turns that they take to change their parent."""

import contextlib
import os
import random
import re
import socket
import threading
import time
import uuid
from collections.abc import Iterator

from lnre_spark.files.folder import Folder

WORK = ".lnre-work"
# Beside a workspace, under its name and one of these endings:
UNDO = "+undo"  # how to take back an unfinished change, for which the workspace must stay
_FLAG = "+turn-"

_SECONDS_BETWEEN_FLAGS = 10
_FLAG_IS_STALE_SECONDS = 60
_ABANDONED_AFTER_SECONDS = 7 * 24 * 3600
_RETRIES_TO_ENTER = 10


class FolderWithWorkspaces(Folder):
    @contextlib.contextmanager
    def _workspace(self) -> Iterator[str]:
        """The name of a private folder under `WORK`, proved writable, and removed afterwards."""
        name = f"{int(time.time())}-{os.getpid()}-{uuid.uuid4().hex[:8]}-{socket.gethostname()}"
        try:
            with self.plain_errors():
                self._make_workspace(name)
                # A full disk would still take an empty file.
                self.write_bytes(b"yes", WORK, name, ".writable")
            yield name
        finally:
            with contextlib.suppress(OSError):
                if name not in self._unfinished():
                    self.remove(WORK, name)
            self._remove_if_empty(WORK)

    def _make_workspace(self, name: str) -> None:
        # A run that ends removes `WORK` if it is empty, perhaps just as this one is entering it.
        for _ in range(_RETRIES_TO_ENTER):
            with contextlib.suppress(FileNotFoundError, FileExistsError):
                return self.make_private(WORK, name)
        return self.make_private(WORK, name)

    def _unfinished(self) -> list[str]:
        return [name.removesuffix(UNDO) for name in self._names(WORK) if name.endswith(UNDO)]

    @contextlib.contextmanager
    def _turn(self, workspace: str) -> Iterator[None]:
        """Only one run at a time gets in here.

        Each raises a flag and then looks for the others', so at most one goes on. That one keeps
        raising new flags, because those of a killed run are ignored after a while.
        """
        finished = threading.Event()

        def keep_the_turn() -> None:
            while not finished.wait(_SECONDS_BETWEEN_FLAGS):
                with contextlib.suppress(OSError):
                    self._raise_flag(workspace)

        keeper = threading.Thread(target=keep_the_turn, daemon=True)
        try:
            self._wait_for_turn(workspace)
            keeper.start()
            yield
        finally:
            finished.set()
            if keeper.is_alive():
                keeper.join()
            self._lower_flags(workspace)

    def _wait_for_turn(self, workspace: str) -> None:
        first_seen: dict[str, float] = {}
        while True:
            self._remove_abandoned_work()
            self._raise_flag(workspace)
            now = time.monotonic()
            ages = [
                now - first_seen.setdefault(name, now)
                for name in self._names(WORK)
                if _FLAG in name and not name.startswith(workspace)
            ]
            if all(age > _FLAG_IS_STALE_SECONDS for age in ages):
                return
            self._lower_flags(workspace)
            time.sleep(random.uniform(0.05, 0.5))

    def _raise_flag(self, workspace: str) -> None:
        self.write_bytes(b"", WORK, f"{workspace}{_FLAG}{uuid.uuid4().hex}")

    def _lower_flags(self, workspace: str) -> None:
        for name in self._names(WORK):
            if name.startswith(workspace + _FLAG):
                self.remove(WORK, name)

    def _remove_abandoned_work(self) -> None:
        names = self._names(WORK)
        for name in names:
            is_needed = name.endswith(UNDO) or name + UNDO in names
            if _is_abandoned(name.partition(_FLAG)[0]) and not is_needed:
                self.remove(WORK, name)


def _is_abandoned(workspace: str) -> bool:
    match = re.fullmatch(r"(\d+)-(\d+)-\w+-(.*)", workspace)
    if match is None:
        return False
    started, pid, host = match.groups()
    if time.time() - int(started) > _ABANDONED_AFTER_SECONDS:
        return True
    return host == socket.gethostname() and _has_ended(int(pid))


def _has_ended(pid: int) -> bool:
    if os.name != "posix":
        return False
    try:
        os.kill(pid, 0)  # signal 0 only asks
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False
