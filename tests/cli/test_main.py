"""The command as users run it, in a process of its own."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from lnre_spark.cli.main import main, task
from lnre_spark.errors import InputError
from tests.sessions import outside_environment

LNRE = [sys.executable, "-m", "lnre_spark"]


def lnre(*arguments, command=LNRE, **environment):
    return subprocess.run(
        [*command, *map(str, arguments)],
        capture_output=True,
        text=True,
        env=outside_environment(**environment),
    )


def test_profile_prints_its_answer_and_no_noise(news, tmp_path):
    done = lnre("profile", news, "--out", tmp_path, "--at", "3x")
    assert done.returncode == 0, done.stderr
    assert all(line.endswith("...") for line in done.stderr.splitlines())
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert f"{summary['types']:,}" in done.stdout
    assert "Types at 3x" in done.stdout
    names = {"report.html", "summary.json", "token.spc", "document.spc", "words.parquet"}
    assert set(os.listdir(tmp_path)) == names | {".lnre-output"}


@pytest.mark.parametrize("missing", ["Java", "pyspark"])
def test_a_missing_prerequisite_is_one_line(news, tmp_path, missing):
    hide = "import sys, runpy; sys.modules['pyspark'] = None; runpy.run_module('lnre_spark')"
    command = [sys.executable, "-c", hide] if missing == "pyspark" else LNRE
    done = lnre("profile", news, "--out", tmp_path, command=command, JAVA_HOME=str(tmp_path))
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1
    assert f"needs {missing}" in done.stderr and "install" in done.stderr


def test_help_imports_nothing_slow():
    done = lnre("--help", PYTHONPROFILEIMPORTTIME="1")
    assert "profile" in done.stdout
    assert not [name for name in ("numpy", "pyspark", "fsspec") if name in done.stderr]


def test_the_callers_session_is_used_and_left_running(spark, news, tmp_path, capsys):
    arguments = ["profile", news, "--out", str(tmp_path), "--text", "body"]
    with pytest.raises(InputError, match="no column 'body'"):
        task(arguments)
    assert main(arguments) == 1
    assert capsys.readouterr().err.endswith("are text, date, source; choose one with --text\n")
    assert spark.range(3).count() == 3


@pytest.mark.slow
@pytest.mark.parametrize("whole_group", [True, False], ids=["ctrl-c", "terminate"])
def test_an_interrupted_job_leaves_nothing_behind(news, tmp_path, whole_group):
    (tmp_path / ".lnre-output").write_text("profile\tsummary.json\n")
    (tmp_path / "summary.json").write_text("earlier")
    command = [*LNRE, "profile", news, "--out", tmp_path]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        env=outside_environment(),
    ) as job:
        assert job.stderr.readline() == "Counting words...\n"
        while len(children := psutil.Process(job.pid).children(recursive=True)) < 3:
            time.sleep(0.02)
        if whole_group:
            os.killpg(job.pid, signal.SIGINT)
        else:
            job.terminate()
        assert job.stderr.read() == "lnre: interrupted\n"
    assert job.returncode == 130
    _, alive = psutil.wait_procs(children, timeout=15)
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []
    assert sorted(os.listdir(tmp_path)) == [".lnre-output", "summary.json"]
    assert (tmp_path / "summary.json").read_text() == "earlier"
