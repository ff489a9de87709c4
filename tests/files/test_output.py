import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from lnre_spark.errors import InputError
from lnre_spark.files.output import OutputFolder


def run(folder, job, **files):
    with OutputFolder(folder).replacing(job, {"job": job}) as staging:
        for name, text in files.items():
            Path(staging, name).write_text(text)


def contents(folder):
    return {path.name: path.read_text() for path in folder.glob("[!.]*")}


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
