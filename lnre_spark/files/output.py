"""A job's output folder, in which only files that this program wrote are ever replaced."""

import contextlib
import json
import os
import random
import re
import socket
import time
import uuid
from collections.abc import Collection, Iterator
from typing import Any

from lnre_spark.errors import InputError
from lnre_spark.files.folder import Folder
from lnre_spark.files.paths import Location, filesystem, is_uri, join

MARKER = ".lnre-output"  # one line per file of ours: the job, a tab and the name
SUMMARY = "summary.json"
_WORK = ".lnre-work"
_MOVING = ".moving"
_LONGEST_MOVE_SECONDS = 60
_ABANDONED_AFTER_SECONDS = 7 * 24 * 3600


class OutputFolder(Folder):
    def __init__(self, location: Location) -> None:
        """Take the folder, or refuse it as someone else's."""
        super().__init__(location, "--out")
        with self._plain_errors():
            self._refuse_a_file()
            if MARKER not in (names := self._names()):
                if others := [name for name in names if not name.startswith(".")]:
                    raise self._not_ours(others[0])
                self._make()
                self._system.pipe_file(self._inside(MARKER), b"")
            self._remove_abandoned_work()

    @contextlib.contextmanager
    def workspace(self) -> Iterator[str]:
        """A private folder inside this one, proved writable, and removed afterwards."""
        name = f"{int(time.time())}-{os.getpid()}-{uuid.uuid4().hex[:8]}-{socket.gethostname()}"
        try:
            with self._plain_errors():
                self._make(_WORK, name)
                # A full disk would still take an empty file.
                self._system.pipe_file(self._inside(_WORK, name, ".writable"), b"yes")
            yield join(self.location, _WORK, name)
        finally:
            self._remove(_WORK, name)
            if not is_uri(self.location):
                with contextlib.suppress(OSError):  # another workspace may be in use
                    os.rmdir(self._inside(_WORK))

    @contextlib.contextmanager
    def replacing(
        self, job: str, summary: dict[str, Any], lasting: Collection[str] = ()
    ) -> Iterator[str]:
        """Yield a folder to write into; on success its files replace the job's earlier ones.

        Files named in `lasting` stay until there is a new one of that name.
        """
        with self.workspace() as staging, self._plain_errors():
            yield staging
            staged = filesystem(staging)[1]
            text = json.dumps(summary, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
            self._system.pipe_file(f"{staged}/{SUMMARY}", text.encode())
            self._wait_for_turn(staged)
            self._move_in(job, staged, lasting)

    def _wait_for_turn(self, staged: str) -> None:
        """Two runs that moved their files in at once would mix them.

        Each raises a flag and then looks for the other's, so at most one goes on. The flag goes
        with its workspace, and that of a killed run is ignored after a while.
        """
        mine = staged.rpartition("/")[2]
        first_seen: dict[str, float] = {}
        while True:
            flag = f"{staged}/{_MOVING}-{uuid.uuid4().hex}"
            self._system.pipe_file(flag, b"")
            now = time.monotonic()
            ages = [
                now - first_seen.setdefault(name, now)
                for workspace in self._names(_WORK)
                if workspace != mine
                for name in self._names(_WORK, workspace)
                if name.startswith(_MOVING)
            ]
            if all(age > _LONGEST_MOVE_SECONDS for age in ages):
                return
            self._system.rm(flag)
            time.sleep(random.uniform(0.05, 0.5))
            self._remove_abandoned_work()

    def _move_in(self, job: str, staged: str, lasting: Collection[str]) -> None:
        written = self._names(_WORK, staged.rpartition("/")[2])
        names = [name for name in written if not name.startswith(".")]
        new = sorted(names, key=lambda name: name == SUMMARY)
        present = self._names()
        owners = {name: owner for name, owner in self._owners().items() if name in present}
        if foreign := [name for name in new if name in present and name not in owners]:
            raise InputError(
                f"{join(self.location, foreign[0])} was not written by lnre; "
                "move it, or give --out another folder"
            )
        outdated = [
            name
            for name, owner in owners.items()
            if name in new or (owner == job and name not in lasting)
        ]
        owners |= dict.fromkeys(new, job)
        self._write_marker(owners, staged)
        for name in sorted(outdated, key=lambda name: name != SUMMARY):
            self._system.rm(self._inside(name), recursive=True)
        kept = {name: by for name, by in owners.items() if name in new or name not in outdated}
        self._write_marker(kept, staged)
        for name in new:
            source = f"{staged}/{name}"
            # An object store has no folders to move, only the files in them.
            for path in self._system.find(source) if self._is_object_store else [source]:
                self._system.mv(path, self._inside(name) + path.removeprefix(source))

    def _owners(self) -> dict[str, str]:
        lines = self._system.cat_file(self._inside(MARKER)).decode().splitlines()
        return {name: job for job, _, name in (line.partition("\t") for line in lines)}

    def _write_marker(self, owners: dict[str, str], staged: str) -> None:
        text = "".join(f"{job}\t{name}\n" for name, job in owners.items())
        self._system.pipe_file(f"{staged}/{MARKER}", text.encode())
        self._system.mv(f"{staged}/{MARKER}", self._inside(MARKER))

    def _remove_abandoned_work(self) -> None:
        for name in self._names(_WORK):
            if match := re.fullmatch(r"(\d+)-(\d+)-\w+-(.*)", name):
                old = time.time() - int(match[1]) > _ABANDONED_AFTER_SECONDS
                if old or (match[3] == socket.gethostname() and _has_ended(int(match[2]))):
                    self._remove(_WORK, name)


def _has_ended(pid: int) -> bool:
    if os.name != "posix":
        return False
    try:
        os.kill(pid, 0)  # signal 0 only asks
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False
