import os

import pytest

from lnre_spark.engine import shared_folders
from lnre_spark.engine.failures import plain_errors
from lnre_spark.engine.scratch import Scratch
from lnre_spark.errors import InputError
from lnre_spark.files.paths import for_spark


def test_parked_rows_are_private_and_only_they_are_removed(spark, tmp_path):
    (tmp_path / "mine").touch()
    scratch = Scratch(tmp_path)
    parked = scratch.park(spark.range(3))
    assert parked.count() == 3
    (ours,) = (path for path in tmp_path.iterdir() if path.name != "mine")
    assert ours.stat().st_mode & 0o077 == 0
    scratch.clear()
    assert os.listdir(tmp_path) == ["mine"]
    with pytest.raises(InputError, match=r"cleared|not exist|cannot read"), plain_errors():
        parked.collect()


def test_a_folder_that_is_another_for_the_executors_is_refused(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(shared_folders, "runs_on_this_machine", lambda spark: False)
    shared_folders.check_shared(spark, tmp_path / "shared", "--out")
    assert os.listdir(tmp_path / "shared") == []
    monkeypatch.setattr(shared_folders, "for_spark", lambda path: for_spark(tmp_path / "theirs"))
    with pytest.raises(InputError, match=f"do not share {tmp_path}/ours with the driver"):
        Scratch(tmp_path / "ours").park(spark.range(3))
