"""Every job under spark-submit on a master and two workers gives the embedded run's results."""

import contextlib
import subprocess

import psutil
import pytest

from lnre_spark.cli.main import task
from tests.platforms.cluster import ROOT, Cluster, documented_settings
from tests.platforms.results import assert_same_results

pytestmark = [pytest.mark.slow, pytest.mark.apache_spark]

OPTIONS = {
    "profile": [],
    "counts": ["--by", "year,source", "--half-life", "1y"],
    "evaluate": ["--samples", "2", "--methods", "zm,forecast"],
    "productivity": ["--class", "ba=^ba", "--class", "ko=ko$"],
    "vocab": ["--size", "1000"],
    "oov": ["--size", "1000"],
    "ngrams": ["--cutoffs", "0-0,1-1", "--arpa"],
    "refresh": ["--store", "{out}-store"],
}
BRIEF = {
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": 3,
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
    "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")).running() as running:
        yield running


def arguments(job, corpus, out):
    return [corpus, "--out", str(out), *(each.format(out=out) for each in OPTIONS[job])]


def test_all_jobs_are_covered_and_the_nodes_lack_the_package(cluster):
    assert {path.name for path in ROOT.glob("jobs/*.py")} == {f"{job}_job.py" for job in OPTIONS}
    probe = [cluster.python, "-I", "-c", "import numba, lnre_spark"]
    assert "'lnre_spark'" in subprocess.run(probe, capture_output=True, text=True).stderr


@pytest.mark.parametrize("job", OPTIONS)
def test_a_job_equals_the_embedded_run(cluster, spark, news, tmp_path, job):
    script = ROOT / f"jobs/{job}_job.py"
    with cluster.submit(script, *arguments(job, news, tmp_path / "cluster"), **BRIEF) as run:
        task([job, *arguments(job, news, tmp_path / "embedded")])
        log = run.stdout.read()
    assert run.returncode == 0, log[-3000:]
    assert_same_results(tmp_path / "cluster", tmp_path / "embedded")


def test_losing_an_executor_half_way_changes_nothing(cluster, spark, news, tmp_path):
    script, out = ROOT / "jobs/profile_job.py", tmp_path / "cluster"
    settings = BRIEF | {"spark.log.level": "INFO"}
    with cluster.submit(script, *arguments("profile", news, out), **settings) as run:
        # By now the executor holds counts that the next stage needs.
        finished = next(line for line in run.stdout if "Finished task" in line)
        number = finished.partition("(executor ")[2].partition(")")[0]
        workers = [psutil.Process(int(p.read_text())) for p in cluster.folder.glob("worker-*.pid")]
        for executor in (child for worker in workers for child in worker.children()):
            with contextlib.suppress(psutil.NoSuchProcess):  # a child that has ended already
                if f"--executor-id {number} " in " ".join(executor.cmdline()):
                    executor.kill()
        log = run.stdout.read()
    assert "Lost executor" in log and run.returncode == 0, log[-3000:]
    task(["profile", *arguments("profile", news, tmp_path / "embedded")])
    assert_same_results(out, tmp_path / "embedded")


UNSHARED = """
import sys
import lnre_spark as lnre
from pyspark.sql import SparkSession

corpus, unshared, shared = sys.argv[1:]
spark = SparkSession.builder.getOrCreate()
print("said:", spark.conf.get("spark.app.owner"))
for scratch, out in [(unshared, shared), (shared, unshared), (shared, shared)]:
    try:
        text = lnre.Corpus.read(spark, corpus, scratch=f"{scratch}/scratch")
        text.scratch.park(spark.range(1))
        lnre.counts(text).save(f"{out}/out")
        print("said: saved")
    except lnre.InputError as error:
        print("said:", error)
"""


def test_the_clusters_settings_stay_and_an_unshared_folder_is_refused(cluster, news, tmp_path):
    if cluster.unshared is None:
        pytest.skip("cannot mount a file system here")
    (tmp_path / "job.py").write_text(UNSHARED)
    with cluster.submit(tmp_path / "job.py", news, cluster.unshared, tmp_path, **BRIEF) as run:
        log = run.stdout.read()
    said = [line[6:] for line in log.splitlines() if line.startswith("said: ")]
    assert run.returncode == 0 and len(said) == 4, log[-3000:]
    assert (said[0], said[3]) == ("the-cluster", "saved")
    assert f"do not share {cluster.unshared}/scratch " in said[1]
    assert f"do not share {cluster.unshared}/out " in said[2]


def test_the_manuals_settings_are_those_of_the_file():
    lines = (ROOT / "conf/cluster.conf").read_text().splitlines()
    in_file = {"=".join(line.split()) for line in lines if line.startswith("spark.sql.")}
    assert set(documented_settings()) == {"--conf", *in_file}
