"""The package as users install it: outside the checkout, from a wheel and from a git URL."""

import importlib.metadata
import json
import site
import subprocess
import sys
import venv

import pytest

from tests.platforms.cluster import ROOT
from tests.sessions import outside_environment

pytestmark = pytest.mark.slow


def run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, env=outside_environment(), **options)


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_runs_the_main_job(news, tmp_path, origin):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    package = f"git+{ROOT.as_uri()}"
    if origin == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, package)
        (package,) = tmp_path.glob("*.whl")
        (wheel,) = importlib.metadata.distributions(path=[str(package)])
        assert [need for need in wheel.requires if "pyspark" in need] == [
            'pyspark>=3.5; extra == "spark"'
        ]
    venv.create(tmp_path / "env")
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    python = tmp_path / "env/bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "-q", "--no-deps", package)
    (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))

    run(python.with_name("lnre"), "profile", news, "--out", "out", cwd=tmp_path)
    assert json.loads((tmp_path / "out/summary.json").read_text())["documents"] == 1200
