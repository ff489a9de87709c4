"""A job's output folder: only files that this program wrote are replaced, and all or none."""

import contextlib
import json
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from lnre_spark.errors import InputError
from lnre_spark.files.folder import MARKER as MARKER
from lnre_spark.files.interruptions import uninterrupted
from lnre_spark.files.paths import Location, join
from lnre_spark.files.workspaces import UNDO, WORK, FolderWithWorkspaces

SUMMARY = "summary.json"
SPARKS_FILE = re.compile(
    r"\.?(part-\d+-[\w-]*[0-9a-f]{12}[\w.-]+|_SUCCESS|_(started|committed)_\w+)(\.crc)?"
)
# Other forms of a result, and figures about it. They go when any job replaces that result.
_COMPANIONS = {"vocab.txt": ("cmu.vocab", "ranking.parquet", "ranking_curves.csv", "wer.csv")}
# In a workspace:
_EARLIER = ".earlier"  # the files that are being replaced
_CLEARED = ".cleared"  # a sign that all of them have arrived there


class _Change(NamedTuple):
    outdated: list[str]
    new: list[str]
    owners_before: dict[str, str]
    owners_after: dict[str, str]


class OutputFolder(FolderWithWorkspaces):
    def __init__(self, location: Location) -> None:
        """Prove that the folder can be written, or refuse it as someone else's."""
        super().__init__(location, "--out")
        with self.plain_errors():
            self._refuse_a_file()
            self._remove_abandoned_work()
            if not self._names(WORK):  # or a run has checked it, and may have added to it since
                self._refuse_the_users_files()
            with self._workspace() as workspace:
                if self._unfinished():
                    with self._turn(workspace), uninterrupted():
                        self._undo_unfinished()

    @contextlib.contextmanager
    def workspace(self) -> Iterator[str]:
        """A private folder inside this one, removed afterwards."""
        with self._workspace() as name:
            yield join(self.location, WORK, name)

    @contextlib.contextmanager
    def replacing(
        self, job: str, summary: dict[str, Any], lasting: Collection[str] = ()
    ) -> Iterator[str]:
        """Yield a folder to write into; on success its files replace the job's earlier ones.

        Files named in `lasting` stay until there is a new one of that name.
        """
        with self._workspace() as workspace, self.plain_errors():
            yield join(self.location, WORK, workspace)
            text = json.dumps(summary, indent=2, ensure_ascii=False, allow_nan=False) + "\n"
            self.write_bytes(text.encode(), WORK, workspace, SUMMARY)
            with self._turn(workspace), uninterrupted():
                self._undo_unfinished()
                try:
                    self._apply(self._change(job, workspace, lasting), workspace)
                finally:
                    self._undo_unfinished()

    def _change(self, job: str, workspace: str, lasting: Collection[str]) -> _Change:
        staged = [path.split("/", 2)[2] for path in self._files(WORK, workspace)]
        new = {path for path in staged if not path.startswith(".")}
        new_names = set(map(_top, new))
        before, present = self._owners(), set(self._names())
        earlier_names = {_top(path) for path, owner in before.items() if owner == job}
        companions = {each for name in new_names for each in _COMPANIONS.get(name, ())}
        replaced = new_names | companions | earlier_names.difference(lasting)

        outdated = []
        for name in replaced & present:
            files = self._files(name)
            ours = _written_by_us(name, files, before)
            outdated += ours
            for path in set(files).difference(ours):
                # The user's file may stay in a folder of ours, if that remains a folder.
                can_stay = name in before and name not in new and path not in (name, *new)
                if name in new_names and not can_stay:
                    raise InputError(
                        f"{join(self.location, path)} was not written by lnre; "
                        "move it, or give --out another folder"
                    )
        kept_names = present - replaced
        after = {path: owner for path, owner in before.items() if _top(path) in kept_names}
        after |= dict.fromkeys(sorted(new_names | new), job)
        return _Change(_summary_last(outdated), _summary_last(new), before, after)

    def _apply(self, change: _Change, workspace: str) -> None:
        staged = f"{WORK}/{workspace}/"
        self._write_whole(json.dumps(change).encode(), f"{WORK}/{workspace}{UNDO}", staged)
        for path in reversed(change.outdated):
            self._move(path, f"{staged}{_EARLIER}/{path}")
        self._remove_empty_folders(change.outdated)
        self.write_bytes(b"", staged + _CLEARED)
        self._write_marker(change.owners_after, staged)
        for path in change.new:
            self._move(staged + path, path)
        self._system.rm(self._inside(WORK, workspace + UNDO))  # from here on, the change holds

    def _undo_unfinished(self) -> None:
        """Put the earlier results back. This may itself be cut short, and be repeated."""
        for workspace in self._unfinished():
            staged, undo = f"{WORK}/{workspace}/", self._inside(WORK, workspace + UNDO)
            change = _Change(*json.loads(self._system.cat_file(undo)))
            if self._system.exists(self._inside(staged + _CLEARED)):
                for path in reversed(change.new):
                    with contextlib.suppress(FileNotFoundError):
                        self._system.rm_file(self._inside(path))
                self._remove_empty_folders(change.new)
                self._write_marker(change.owners_before, staged)
                self._system.rm_file(self._inside(staged + _CLEARED))
            set_aside = set(self._files(staged + _EARLIER))
            for path in change.outdated:
                if (source := f"{staged}{_EARLIER}/{path}") in set_aside:
                    self._move(source, path)
            self._system.rm(undo)
            self.remove(WORK, workspace)

    def _move(self, source: str, target: str) -> None:
        self._make(posixpath.dirname(target))
        self._system.mv(self._inside(source), self._inside(target))

    def _remove_empty_folders(self, files: Iterable[str]) -> None:
        folders = {str(each) for path in files for each in PurePosixPath(path).parents[:-1]}
        for folder in sorted(folders, reverse=True):
            self._remove_if_empty(folder)


def _written_by_us(name: str, files: list[str], owners: Collection[str]) -> list[str]:
    """Of the `files` at or under a `name` in the folder."""
    if name not in owners:
        return []
    if files == [name] or any(path.startswith(f"{name}/") for path in owners):
        return [path for path in files if path in owners]
    # The first release listed a folder without its files.
    return [path for path in files if SPARKS_FILE.fullmatch(posixpath.basename(path))]


def _top(path: str) -> str:
    return path.partition("/")[0]


def _summary_last(paths: Iterable[str]) -> list[str]:
    """Only a whole set of results has a summary, so it goes first and comes last."""
    return sorted(paths, key=lambda path: (path == SUMMARY, path))
