"""The notebooks and the bundle, as far as they can be checked without a workspace."""

import importlib.metadata
import runpy
from types import SimpleNamespace

import pytest

from lnre_spark.cli.arguments import parse
from lnre_spark.cli.main import task
from tests.platforms.cluster import ROOT

NOTEBOOKS = sorted(ROOT.glob("notebooks/*.py"))


class Widgets(dict):
    def text(self, name, default, label):
        self.setdefault(name, default)

    def dropdown(self, name, default, choices, label):
        assert default in choices
        self.setdefault(name, default)

    def get(self, name):
        return self[name]


@pytest.mark.slow
@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_and_shows_plots(spark, news, tmp_path, notebook):
    assert notebook.read_text(encoding="utf-8").startswith("# Databricks notebook source\n")
    shown = []
    widgets = Widgets(corpus=news, out=str(tmp_path / "out"), size="1000", classes="^ba,^ko")
    platform = {
        "spark": spark,
        "dbutils": SimpleNamespace(widgets=widgets),
        "display": lambda table: shown.append(str(table.columns)),
        "displayHTML": shown.append,
    }
    runpy.run_path(str(notebook), platform)
    assert any("<img" in each for each in shown)
    assert (tmp_path / "out/summary.json").exists()


def test_the_bundle_fits_the_published_classes_and_our_command_line():
    jobs = pytest.importorskip("databricks.bundles.jobs", reason="needs databricks-bundles")
    yaml = pytest.importorskip("yaml", reason="needs pyyaml")
    written = yaml.safe_load((ROOT / "databricks.yml").read_text())["resources"]["jobs"]["refresh"]
    assert jobs.Job.from_dict(written).as_dict() == written

    wheel = written["tasks"][0]["python_wheel_task"]
    points = importlib.metadata.distribution(wheel["package_name"]).entry_points
    assert points[wheel["entry_point"]].load() is task
    job, options = parse(wheel["parameters"])
    assert (job, options["size"]) == ("refresh", 20_000)
