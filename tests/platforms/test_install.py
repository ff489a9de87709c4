"""The package as users install it: outside the checkout, from a wheel and from a git URL."""

import importlib.metadata
import json
import re
import subprocess
import sys
import venv

import pytest

from lnre_spark.engine.installed import chosen_engine
from tests.platforms.cluster import ROOT
from tests.sessions import outside_environment

pytestmark = pytest.mark.slow


def run(*command, check=True, **environment):
    done = subprocess.run(
        list(map(str, command)),
        env=outside_environment(PYTHONPATH="", **environment),
        cwd="/",
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 or not check, done.stderr
    return done


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    folder = tmp_path_factory.mktemp("wheel")
    url = f"git+{ROOT.as_uri()}".replace("///", "//localhost/")  # older pips insist on a host
    run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, url)
    (wheel,) = folder.glob("*.whl")
    return {"wheel": wheel, "git": url}


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, with_pip=True)
    return folder / "bin/python"


def install(python, package, extra):
    url = package if isinstance(package, str) else package.as_uri()
    run(python, "-m", "pip", "uninstall", "-y", "lnre-spark")
    run(python, "-m", "pip", "install", "--no-compile", f"lnre-spark[{extra}] @ {url}")


def test_no_engine_is_a_plain_requirement(packages):
    (wheel,) = importlib.metadata.distributions(path=[str(packages["wheel"])])
    engines = [need for need in wheel.requires if need.startswith(("pyspark", "pysail"))]
    assert len(engines) == 3 and all("extra ==" in need for need in engines)


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_runs_the_main_job(packages, python, news, tmp_path, origin):
    """With the extra of the engine that these tests run on."""
    is_local = chosen_engine() == "sail"
    install(python, packages[origin], "local" if is_local else "spark")
    java = {"JAVA_HOME": "/nowhere"} if is_local else {}
    run(python.with_name("lnre"), "profile", news, "--out", tmp_path, **java)
    assert json.loads((tmp_path / "summary.json").read_text())["documents"] == 1200


@pytest.mark.apache_spark
def test_the_advice_on_engines_can_be_followed(packages, python, news, tmp_path):
    def lnre(*options):
        command = python.with_name("lnre"), "profile", news, "--out", tmp_path, *options
        return run(*command, check=False)

    def advised(*options):
        done = lnre(*options)
        (line,) = (line for line in done.stderr.splitlines() if not line.endswith("..."))
        assert done.returncode == 1
        return [each for each in re.findall("`(.*?)`", line) if " -m pip " in each]

    install(python, packages["wheel"], "local,spark")
    removal, for_sail, _ = advised()
    run("sh", "-c", f"{removal} && {for_sail}")
    assert lnre("--engine", "sail").returncode == 0

    lacking = "--where", "text rlike '(?<!x)a'"
    (for_spark,) = advised(*lacking)
    run("sh", "-c", for_spark)
    assert lnre(*lacking, "--engine", "spark").returncode == 0
