"""The driver's side of --out and --store, against a real S3 server on loopback."""

import contextlib
import json
import os
import shutil
import subprocess
import time

import fsspec
import pytest

from lnre_spark import InputError, Spectrum
from lnre_spark.files.output import OutputFolder
from lnre_spark.files.paths import filesystem, join, open_file
from lnre_spark.formats.listing import list_files
from tests.formats.folders import read, write
from tests.sessions import free_port

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    pytest.importorskip("s3fs", reason="needs the extra s3")
    if not shutil.which("weed"):
        pytest.skip("needs SeaweedFS's weed on PATH")
    folder = tmp_path_factory.mktemp("s3")
    user = {
        "name": "test",
        "credentials": [{"accessKey": "dummy", "secretKey": "dummy"}],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    # This server makes a bucket when an administrator writes to it, which S3 does not.
    writer = {
        "name": "writer",
        "credentials": [{"accessKey": "writer", "secretKey": "dummy"}],
        "actions": ["Read", "Write", "List"],
    }
    (folder / "users.json").write_text(json.dumps({"identities": [user, writer]}))
    ports = {
        f"{service}.{port}": free_port()
        for service in ("master", "volume", "filer", "s3")
        for port in ("port", "port.grpc")
    }
    command = [
        *("weed", "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1"),
        *("-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=100"),
        *("-dir=.", "-s3.config=users.json", "-s3.port.iceberg=0"),
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    settings = {
        "key": "dummy",
        "secret": "dummy",
        "endpoint_url": f"http://127.0.0.1:{ports['s3.port']}",
        "client_kwargs": {"region_name": "us-east-1"},
    }
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        try:
            patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
            patch.setitem(fsspec.config.conf, "s3", settings)
            system = filesystem("s3a://bucket")[0]
            for _ in range(60):
                assert server.poll() is None, (folder / "log").read_text()[-2000:]
                with contextlib.suppress(Exception):
                    system.mkdirs("bucket", exist_ok=True)
                    system.pipe_file("bucket/ready", b"yes")
                    break
                time.sleep(1)
            yield system
        finally:
            server.kill()


def test_output_is_replaced_file_by_file(s3, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    out, spectrum = "s3a://bucket/reports/news", Spectrum([1, 2], [5, 3])
    for part in ("old", "new"):
        with OutputFolder(out).replacing("profile", {"run": part}) as staging:
            spectrum.write(join(staging, "token.spc"))
            with open_file(join(staging, "words.parquet", f"part-{part}"), "wb") as file:
                file.write(b"PAR1")
    assert [name.removeprefix("bucket/reports/news/") for name in s3.find(out)] == [
        ".lnre-output",
        "summary.json",
        "token.spc",
        "words.parquet/part-new",
    ]
    assert Spectrum.read(join(out, "token.spc")) == spectrum
    assert os.listdir(tmp_path) == []


def test_a_bucket_that_cannot_be_written_is_refused_at_once(s3, monkeypatch):
    monkeypatch.setitem(fsspec.config.conf["s3"], "key", "writer")
    with pytest.raises(InputError, match="cannot write to s3a://missing/out"):
        OutputFolder("s3a://missing/out")
    assert not s3.exists("missing")
    monkeypatch.setitem(fsspec.config.conf["s3"], "secret", "wrong")
    with pytest.raises(InputError, match="cannot write to s3a://bucket/out"):
        OutputFolder("s3a://bucket/out")


def test_a_rewritten_file_has_a_new_version(s3):
    listings = []
    for content in (b"one", b"two"):
        s3.pipe_file("bucket/corpus/a.txt", content)
        listings.append(list_files("s3a://bucket/corpus").files[0])
    assert listings[0].location == "s3a://bucket/corpus/a.txt"
    assert listings[0].version != listings[1].version


def test_files_without_a_suffix_and_folder_markers(s3, tmp_path):
    content = write(tmp_path / "a", {"text": ["a"]}).read_bytes()
    for name in ("000000_0", "y=1/part-0.parquet"):
        s3.pipe_file(f"bucket/hive/{name}", content)
    for marker in ("hive/", "hive/y=1/", "hive/y=2/", "hive/y=1_$folder$"):
        s3.call_s3("put_object", Bucket="bucket", Key=marker, Body=b"")
    for given in ("s3a://bucket/hive", "s3a://bucket/hive/", "s3a://bucket/hive/*"):
        paths = [file.path for file in list_files(given).files]
        assert paths == ["/hive/000000_0", "/hive/y=1/part-0.parquet"]


def test_a_session_without_the_connector_still_reads(s3, spark, tmp_path):
    s3.pipe_file("bucket/news/y=1/a.parquet", write(tmp_path / "a", {"text": ["a"]}).read_bytes())
    assert read(spark, "s3a://bucket/news", "y") == [("a", 1)]
