"""A real lack of memory is named, and the advice helps."""

import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.sessions import outside_environment


@pytest.mark.slow
@pytest.mark.apache_spark
def test_more_memory_as_advised(tmp_path):
    pq.write_table(pa.table({"text": ["a b"]}), tmp_path / "c.parquet")
    # The JVM makes a string of 700 MB on the way to a tiny text.
    text = "substring(repeat(concat(text, ' '), 175000000), 1, 3)"
    command = ["profile", tmp_path / "c.parquet", "--text", text, "--out", tmp_path / "out"]

    def run(memory):
        return subprocess.run(
            [sys.executable, "-m", "lnre_spark", *command],
            env=outside_environment(SPARK_DRIVER_MEMORY=memory),
            capture_output=True,
            text=True,
            check=False,
        )

    failed = run("600m")
    assert failed.returncode == 1
    assert "ran out of memory; give it more, as in SPARK_DRIVER_MEMORY=" in failed.stderr
    assert "java." not in failed.stderr
    helped = run("4g")
    assert helped.returncode == 0, helped.stderr
