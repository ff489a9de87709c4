"""A standalone cluster on loopback whose nodes have the libraries but not this package."""

import contextlib
import re
import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

from tests.sessions import outside_environment

ROOT = Path(__file__).resolve().parents[2]
# The nodes get a mount namespace of their own, in which the folder $1 is another than the driver's.
APART = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs tmpfs "$1" && shift && "$@"', "sh"]


def documented_settings():
    """The --conf flags of the manual's spark-submit line for a cluster."""
    manual = (ROOT / "docs/clusters.md").read_text(encoding="utf-8")
    line = re.search(r"spark-submit --master .*?--py-files", manual, re.DOTALL)[0]
    return line.replace("\\", "").split()[3:-1]


class Cluster:
    def __init__(self, folder):
        self.folder = folder
        venv.create(folder / "node")
        (packages,) = folder.glob("node/lib/*/site-packages")
        (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))
        self.python = folder / "node/bin/python"
        self.package = folder / "lnre_spark.zip"
        zip_up = [sys.executable, "-m", "zipfile", "-c", self.package, ROOT / "lnre_spark"]
        subprocess.run(zip_up, check=True)
        self.unshared = folder / "unshared"
        self.unshared.mkdir()
        self._apart = [*APART, self.unshared]
        if not shutil.which("unshare") or subprocess.run([*self._apart, "true"]).returncode:
            self.unshared, self._apart = None, []
        (folder / "conf").mkdir()
        (folder / "conf/spark-defaults.conf").write_text("spark.app.owner the-cluster\n")
        self.environment = outside_environment(
            SPARK_CONF_DIR=str(folder / "conf"),
            PYTHON=sys.executable,
            PYSPARK_PYTHON=str(self.python),
            PYTHONPATH="",
            SPARK_DAEMON_JAVA_OPTS="-XX:TieredStopAtLevel=1",
        )

    @contextlib.contextmanager
    def running(self):
        try:
            self.url = self._script("start", self._apart).strip()
            yield self
        finally:
            self._script("stop")

    def _script(self, action, prefix=()):
        command = [*prefix, ROOT / "scripts/local-cluster", action, self.folder]
        return subprocess.check_output(command, text=True, env=self.environment, cwd=self.folder)

    def submit(self, script, *arguments, **settings):
        """Start spark-submit the way the manual says."""
        command = [
            Path(sys.executable).with_name("spark-submit"),
            *("--master", self.url, *documented_settings()),
            *("--py-files", self.package, "--conf", "spark.driver.host=127.0.0.1"),
            *(f"--conf={name}={value}" for name, value in settings.items()),
            script,
            *arguments,
        ]
        return subprocess.Popen(
            list(map(str, command)),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=self.environment,
            cwd=self.folder,
        )
