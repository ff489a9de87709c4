import itertools
import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from unittest.mock import ANY

import pytest
from fsspec.implementations.local import LocalFileSystem

from lnre_spark.errors import InputError
from lnre_spark.files.output import OutputFolder


def run(folder, job, **files):
    with OutputFolder(folder).replacing(job, {"job": job}) as staging:
        for name, text in files.items():
            Path(staging, name).parent.mkdir(parents=True, exist_ok=True)
            Path(staging, name).write_text(text)


def contents(folder):
    files = {str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}
    return {name: path.read_text() for name, path in files.items() if not name.startswith(".")}


def test_a_rerun_replaces_its_own_files_and_nothing_else(tmp_path):
    run(tmp_path, "vocab", words="kept")
    run(tmp_path, "profile", a="old", stale="old")
    (tmp_path / "notes").write_text("mine")
    run(tmp_path, "profile", a="new")
    found = contents(tmp_path)
    assert json.loads(found.pop("summary.json")) == {"job": "profile"}
    assert found == {"words": "kept", "a": "new", "notes": "mine"}
    assert not (tmp_path / ".lnre-work").exists()


def test_someone_elses_folder_or_file_is_refused(tmp_path):
    (tmp_path / "thesis").write_text("mine")
    for location in (tmp_path, tmp_path / "thesis"):
        with pytest.raises(InputError, match=r"save\(\)"):
            OutputFolder(location)
    assert os.listdir(tmp_path) == ["thesis"]


def test_a_users_file_in_our_folder_is_never_overwritten(tmp_path):
    run(tmp_path, "profile", a="ours")
    (tmp_path / "b").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="b was not written by lnre"):
        run(tmp_path, "profile", a="new", b="new")
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("failure", "reported"),
    [(OSError(28, "No space left on device"), InputError), (KeyboardInterrupt, KeyboardInterrupt)],
)
def test_a_failure_leaves_earlier_output_whole(tmp_path, failure, reported):
    run(tmp_path, "profile", a="old")
    before = contents(tmp_path)
    with pytest.raises(reported), OutputFolder(tmp_path).replacing("profile", {}) as staging:
        Path(staging, "a").write_text("half")
        raise failure
    assert contents(tmp_path) == before


def test_a_killed_runs_work_is_removed_and_a_live_ones_is_not(tmp_path):
    ended = subprocess.Popen([sys.executable, "-c", ""])
    ended.wait()
    with OutputFolder(tmp_path).workspace() as live:
        name = f"{int(time.time())}-{ended.pid}-0-{socket.gethostname()}"
        (Path(live).parent / name).mkdir()
        OutputFolder(tmp_path)
        assert os.listdir(Path(live).parent) == [Path(live).name]


def test_a_uri_is_never_taken_for_a_local_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="check the scheme"):
        OutputFolder("nosuch://bucket/out")
    assert os.listdir(tmp_path) == []


def test_a_lasting_file_survives_a_run_that_does_not_write_it(tmp_path):
    run(tmp_path, "refresh", words="in use")
    with OutputFolder(tmp_path).replacing("refresh", {}, lasting=["words"]):
        pass
    assert contents(tmp_path)["words"] == "in use"


def test_no_other_form_of_a_list_outlives_it(tmp_path):
    run(tmp_path, "vocab", **{"vocab.txt": "a", "cmu.vocab": "a", "ranking.parquet/part": "a"})
    (tmp_path / "wer.csv").write_text("mine")
    run(tmp_path, "refresh")
    assert contents(tmp_path)["cmu.vocab"] == "a"
    run(tmp_path, "refresh", **{"vocab.txt": "b"})
    assert contents(tmp_path) == {"vocab.txt": "b", "wer.csv": "mine", "summary.json": ANY}


OLD = {"a": "old", "gone": "old", "t/part-old": "old", "t/k=1/part": "old", "was/part": "old"}
NEW = {"a": "new", "added": "new", "t/part-new": "new", "t/k=1/part": "new", "was": "new"}
SPARKS = "part-00000-d378d0b7-ba72-4bf3-a7da-1201900f70e3-c000.snappy.parquet"


def whole_sets(folder):
    """The files, marker included, of the new set of results, and of the old, which is left."""
    sets = []
    for files in (NEW, OLD):
        run(folder, "profile", **files)
        sets.append(state(folder))
    return sets


def state(folder):
    return contents(folder), (folder / ".lnre-output").read_text(), sorted(os.listdir(folder))


def before_operation(patch, number, action):
    """Call `action` before a change to the disk. Returns a list that is filled once it is."""
    counter, reached = itertools.count(), []

    def watched(method):
        def operation(*arguments, **options):
            if next(counter) == number:
                reached.append(method)
                action()
            return method(*arguments, **options)

        return operation

    for name in ("mv", "rm", "rm_file", "pipe_file"):
        patch.setattr(LocalFileSystem, name, watched(getattr(LocalFileSystem, name)))
    return reached


def fail():
    raise OSError(5, "Input/output error")


def interrupt():
    raise KeyboardInterrupt


def press_ctrl_c_twice():
    signal.raise_signal(signal.SIGINT)
    signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize("action", [fail, interrupt, press_ctrl_c_twice])
def test_an_interruption_at_any_step_leaves_one_whole_set(tmp_path, action):
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    outcomes = set()
    for step in itertools.count():
        folder = tmp_path / str(step)
        sets = [found[:2] for found in whole_sets(folder)]
        with pytest.MonkeyPatch.context() as patch, suppress(InputError, KeyboardInterrupt):
            reached = before_operation(patch, step, action)
            run(folder, "profile", **NEW)
        if not reached:
            break
        outcomes.add(sets.index(state(folder)[:2]))
    signal.signal(signal.SIGINT, handler)
    assert outcomes == {0, 1}


KILLED_AT_EACH_STEP = """
import os, sys, pytest
from pathlib import Path
from tests.files.test_output import NEW, before_operation, run
for folder in Path(sys.argv[1]).iterdir():
    if os.fork() == 0:
        before_operation(pytest.MonkeyPatch(), int(folder.name), lambda: os._exit(0))
        run(folder, "profile", **NEW)
        os._exit(0)
    os.wait()
"""


def test_after_a_kill_at_any_step_the_next_run_finds_one_whole_set(tmp_path):
    folders = [tmp_path / str(step) for step in range(35)]
    for folder in folders:
        sets = whole_sets(folder)
    command = [sys.executable, "-c", KILLED_AT_EACH_STEP, tmp_path]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[2])
    mixed = [each for each in folders if contents(each) not in (sets[0][0], sets[1][0])]
    assert mixed and not any((each / "summary.json").exists() for each in mixed)
    for folder in folders:
        OutputFolder(folder)
    assert {sets.index(state(folder)) for folder in folders} == {0, 1}


@pytest.mark.parametrize("first_release", [False, True])
def test_the_users_files_inside_a_result_stay(tmp_path, first_release):
    run(tmp_path, "counts", **{f"t/{SPARKS}": "old", f"gone/{SPARKS}": "old"})
    if first_release:
        (tmp_path / ".lnre-output").write_text("counts\tt\ncounts\tgone\ncounts\tsummary.json\n")
    mine = {"t/mine.csv": "mine", "t/part-1.parquet": "mine", "gone/.notes": "mine"}
    for name, text in mine.items():
        (tmp_path / name).write_text(text)
    run(tmp_path, "counts", **{"t/new": "new"})
    assert contents(tmp_path) == mine | {"t/new": "new", "summary.json": ANY}
    for clash in ("t/mine.csv", "t", "gone/part"):
        with pytest.raises(InputError, match="was not written by lnre"):
            run(tmp_path, "counts", **{clash: "new"})


def test_a_failed_first_run_leaves_nothing(tmp_path):
    with pytest.raises(ZeroDivisionError), OutputFolder(tmp_path).replacing("profile", {}):
        raise ZeroDivisionError
    assert os.listdir(tmp_path) == []


def test_no_other_user_can_enter_a_workspace(tmp_path):
    with OutputFolder(tmp_path).workspace() as workspace:
        assert os.stat(workspace).st_mode & 0o077 == 0


def test_a_key_that_stands_for_the_folder_is_not_a_file_in_it(tmp_path, monkeypatch):
    listed = LocalFileSystem.ls

    def as_on_s3(system, path, detail=False, **options):
        own = {"name": f"{path}/", "type": "file", "size": 0}
        return [own, *listed(system, path, detail=True)]

    (tmp_path / "empty").mkdir()
    monkeypatch.setattr(LocalFileSystem, "ls", as_on_s3)
    OutputFolder(tmp_path)
    (tmp_path / "empty/mine").touch()
    with pytest.raises(InputError, match="such as empty/mine"):
        OutputFolder(tmp_path)
