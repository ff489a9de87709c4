"""How long a corpus of many small Parquet files takes to open: python -m benchmarks.many_files [N]

Opening lists the files and reads every footer. It is timed on this disk, and again with a wait
before each footer, as an object store has. The files are synthetic, with one short document each.
"""

import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.harness import default_session, timed
from lnre_spark import Corpus
from lnre_spark.files.paths import read_range
from lnre_spark.formats import parquet

WAIT_SECONDS = 0.05
FILES_A_FOLDER = 5000


def write_files(root: Path, count: int) -> None:
    content = pa.BufferOutputStream()
    pq.write_table(pa.table({"text": ["red fox runs"]}), content)
    stored = content.getvalue().to_pybytes()
    for number in range(count):
        folder = root / f"batch={number // FILES_A_FOLDER}"
        folder.mkdir(exist_ok=True)
        (folder / f"part-{number}.parquet").write_bytes(stored)


def read_slowly(location: str, start: int, end: int) -> bytes:
    time.sleep(WAIT_SECONDS)
    return read_range(location, start, end)


def main(count: int) -> None:
    with tempfile.TemporaryDirectory() as root, default_session() as spark:
        write_files(Path(root), count)

        def time_opening(storage: str) -> None:
            seconds, corpus = timed(lambda: Corpus.read(spark, root), runs=1, warm_ups=0)
            assert corpus.origin.rows == count
            print(f"{count:,} files {storage}: {seconds:.1f} s", flush=True)

        time_opening("on this disk")
        with mock.patch.object(parquet, "read_range", read_slowly):
            time_opening(f"at {WAIT_SECONDS * 1000:.0f} ms each")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
