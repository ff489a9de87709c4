"""A job's temporary files and ports on a machine that has other users, and the loss of its JVM."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.platforms.cluster import ROOT
from tests.sessions import outside_environment

pytestmark = [pytest.mark.slow, pytest.mark.apache_spark]

# It reports on its own files and ports, while a shuffle's files are still there.
JOB = """
import json, os, sys, psutil
from pathlib import Path
from lnre_spark.engine.session import spark_session
from lnre_spark.errors import InputError

def open_to_others(path):
    is_a_library = path.name.startswith("liblz4")  # unpacked from Spark's public jars
    if is_a_library or not path.stat().st_mode & 0o077:
        return []
    return [str(path)] if path.is_file() else sum(map(open_to_others, path.iterdir()), [])

os.umask(0o022)
found, temporary = {}, Path("temporary")
try:
    with spark_session(brief=True) as (spark, is_embedded):
        shuffled = spark.range(100).repartition(2)
        shuffled.collect()
        me = psutil.Process()
        jvm = me.children()[0] if is_embedded else me.parent()
        sockets = [*jvm.net_connections(), *me.net_connections()]
        found["hosts"] = [each.laddr.ip for each in sockets if each.status == "LISTEN"]
        found["shuffles"] = len(list(temporary.rglob("shuffle_*")))
        found["open"] = sum(map(open_to_others, temporary.iterdir()), [])
        found["authenticates"] = spark.sparkContext.getConf().get("spark.authenticate") == "true"
        if is_embedded:
            spark.catalog.tableExists("any")
            jvm.kill()
            shuffled.count()
except InputError as error:
    found["said"] = str(error)
print(json.dumps(found))
"""
SUBMIT = [
    Path(sys.executable).with_name("spark-submit"),
    *("--properties-file", ROOT / "conf/laptop.conf"),
]


@pytest.mark.parametrize("command", [[sys.executable], SUBMIT], ids=["embedded", "laptop.conf"])
def test_files_and_ports_are_the_users_alone(command, tmp_path):
    (tmp_path / "job.py").write_text(JOB)
    (tmp_path / "temporary").mkdir()
    environment = outside_environment(PYSPARK_PYTHON=sys.executable)
    if command is SUBMIT:
        environment["JAVA_TOOL_OPTIONS"] = f"-Djava.io.tmpdir={tmp_path}/temporary"
    else:
        environment["SPARK_LOCAL_DIRS"] = f"{tmp_path}/temporary"
    done = subprocess.run(
        [*command, "job.py"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    found = json.loads(done.stdout.splitlines()[-1])
    assert found["shuffles"] and found["open"] == []
    assert {host.removeprefix("::ffff:") for host in found["hosts"]} == {"127.0.0.1"}
    assert found["authenticates"]
    if command is not SUBMIT:
        assert found["said"].startswith("Spark has stopped") and done.stderr == ""
        assert {path.name for path in tmp_path.iterdir()} == {"job.py", "temporary"}
