"""A job's output folder, in which only files that this program wrote are ever replaced."""

import contextlib
import json
import os
import random
import re
import socket
import time
import uuid
from collections.abc import Iterator
from typing import Any

from lnre_spark.errors import InputError
from lnre_spark.files.paths import Location, absolute, filesystem, join

MARKER = ".lnre-output"  # one line per file of ours: the job, a tab and the name
SUMMARY = "summary.json"
_WORK = ".lnre-work"
_MOVING = ".moving"
_LONGEST_MOVE_SECONDS = 60
_ABANDONED_AFTER_SECONDS = 7 * 24 * 3600


class OutputFolder:
    def __init__(self, location: Location) -> None:
        """Take the folder, which proves that it can be written, or refuse it as someone else's."""
        self.location = absolute(location)
        self._system, self._path = filesystem(location)
        with self._plain_errors():
            if self._system.isfile(self._path):
                raise InputError(f"{location} is a file; give --out a folder")
            self._system.makedirs(self._path, exist_ok=True)
            names = self._names()
            if MARKER not in names and (others := [n for n in names if not n.startswith(".")]):
                raise InputError(
                    f"{location} holds files that lnre did not write, such as {others[0]}; "
                    "give --out a new or empty folder"
                )
            if MARKER not in names:
                self._system.pipe_file(self._inside(MARKER), b"")
            self._remove_abandoned_work()

    @contextlib.contextmanager
    def workspace(self) -> Iterator[str]:
        """A private folder inside this one, removed afterwards."""
        name = f"{int(time.time())}-{os.getpid()}-{uuid.uuid4().hex[:8]}-{socket.gethostname()}"
        with self._plain_errors():
            self._system.makedirs(self._inside(_WORK, name), exist_ok=True)
        try:
            yield join(self.location, _WORK, name)
        finally:
            with contextlib.suppress(OSError):
                self._system.rm(self._inside(_WORK, name), recursive=True)
            if self._system.protocol[0] == "file":
                with contextlib.suppress(OSError):  # another workspace may be in use
                    self._system.rmdir(self._inside(_WORK))

    @contextlib.contextmanager
    def replacing(self, job: str, summary: dict[str, Any]) -> Iterator[str]:
        """Yield a folder to write into; on success its files replace the job's earlier ones."""
        with self.workspace() as staging, self._plain_errors():
            yield staging
            staged = filesystem(staging)[1]
            text = json.dumps(summary, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
            self._system.pipe_file(f"{staged}/{SUMMARY}", text.encode())
            self._wait_for_turn(staged)
            self._move_in(job, staged)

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
                for workspace in self._names(self._inside(_WORK))
                if workspace != mine
                for name in self._names(self._inside(_WORK, workspace))
                if name.startswith(_MOVING)
            ]
            if all(age > _LONGEST_MOVE_SECONDS for age in ages):
                return
            self._system.rm(flag)
            time.sleep(random.uniform(0.05, 0.5))
            self._remove_abandoned_work()

    def _move_in(self, job: str, staged: str) -> None:
        names = [name for name in self._names(staged) if not name.startswith(_MOVING)]
        new = sorted(names, key=lambda name: name == SUMMARY)
        present = self._names()
        owners = {name: owner for name, owner in self._owners().items() if name in present}
        if foreign := [name for name in new if name in present and name not in owners]:
            raise InputError(
                f"{join(self.location, foreign[0])} was not written by lnre; "
                "move it, or give --out another folder"
            )
        outdated = [name for name, owner in owners.items() if owner == job or name in new]
        owners |= dict.fromkeys(new, job)
        self._write_marker(owners, staged)
        for name in sorted(outdated, key=lambda name: name != SUMMARY):
            self._system.rm(self._inside(name), recursive=True)
        kept = {name: by for name, by in owners.items() if name in new or name not in outdated}
        self._write_marker(kept, staged)
        for name in new:
            self._system.mv(f"{staged}/{name}", self._inside(name), recursive=True)

    def _owners(self) -> dict[str, str]:
        lines = self._system.cat_file(self._inside(MARKER)).decode().splitlines()
        return {name: job for job, _, name in (line.partition("\t") for line in lines)}

    def _write_marker(self, owners: dict[str, str], staged: str) -> None:
        text = "".join(f"{job}\t{name}\n" for name, job in owners.items())
        self._system.pipe_file(f"{staged}/{MARKER}", text.encode())
        self._system.mv(f"{staged}/{MARKER}", self._inside(MARKER))

    def _remove_abandoned_work(self) -> None:
        for name in self._names(self._inside(_WORK)):
            if match := re.fullmatch(r"(\d+)-(\d+)-\w+-(.*)", name):
                old = time.time() - int(match[1]) > _ABANDONED_AFTER_SECONDS
                if old or (match[3] == socket.gethostname() and _has_ended(int(match[2]))):
                    with contextlib.suppress(OSError):
                        self._system.rm(self._inside(_WORK, name), recursive=True)

    def _inside(self, *names: str) -> str:
        return "/".join([self._path, *names])

    def _names(self, path: str | None = None) -> list[str]:
        try:
            entries = self._system.ls(path or self._path, detail=False)
        except FileNotFoundError:
            return []
        return sorted(entry.rstrip("/").rpartition("/")[2] for entry in entries)

    @contextlib.contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"cannot write to {self.location}: {error.strerror or error}; "
                "free some space or give --out another folder"
            ) from error


def _has_ended(pid: int) -> bool:
    if os.name != "posix":
        return False
    try:
        os.kill(pid, 0)  # signal 0 only asks
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False
