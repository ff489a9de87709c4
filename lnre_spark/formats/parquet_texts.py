"""The text column of local Parquet files, read by the Python workers that count it.

The JVM would only hand it on, which for arrays and for small files costs more than the counting.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from lnre_spark.engine.frames import cores
from lnre_spark.formats.listing import SourceFile
from lnre_spark.formats.parquet import PAGE_ROWS, open_parquet
from lnre_spark.formats.parquet_types import plain_type

Batches = Iterator[pa.RecordBatch]
Share = tuple[str, float, float]  # a file, and from where to where in it, as fractions

_TASK_BYTES, _BATCH_BYTES, _WORTH_A_TASK = 128 << 20, 1 << 20, 1 << 20


@dataclass(frozen=True)
class ParquetTexts:
    """Stands in for a DataFrame of `text` and, if `hashed`, `document_hash`."""

    spark: SparkSession
    files: Sequence[SourceFile]
    column: str
    hashed: bool

    def mapInArrow(self, work: Callable[[Batches], Batches], schema: StructType | str) -> DataFrame:
        tasks, column, hashed = _shares(self.files, cores(self.spark)), self.column, self.hashed

        def run(numbers: Batches) -> Batches:
            shares = [s for batch in numbers for n in batch.column(0).to_pylist() for s in tasks[n]]
            texts = _joined(text for share in shares for text in _read(column, *share))
            return work(_documents(each, hashed) for each in texts)

        return self.spark.range(len(tasks), numPartitions=len(tasks)).mapInArrow(run, schema)


def _shares(files: Sequence[SourceFile], cores: int) -> list[list[Share]]:
    """Equally many bytes for each task, and equally many tasks for each core."""
    total = sum(file.size for file in files)
    count = min(-(-total // (_TASK_BYTES * cores)) * cores, -(-total // _WORTH_A_TASK))
    size, start = -(-total // count), 0
    tasks: list[list[Share]] = [[] for _ in range(count)]
    for file in files:
        for task in range(start // size, (start + file.size - 1) // size + 1):
            first, last = ((edge * size - start) / file.size for edge in (task, task + 1))
            tasks[task].append((file.location, max(first, 0), min(last, 1)))
        start += file.size
    return tasks


def _read(column: str, path: str, first: float, last: float) -> Iterator[pa.Array]:
    with open_parquet(path) as file:
        footer, start = file.metadata, 0
        wanted = range(int(first * footer.num_rows), int(last * footer.num_rows))
        names = [each for each in file.schema_arrow.names if each.lower() == column.lower()]
        for number, group in enumerate(map(footer.row_group, range(footer.num_row_groups))):
            row, start = start, start + group.num_rows
            if max(row, wanted.start) >= min(start, wanted.stop):
                continue
            fitting = _BATCH_BYTES * group.num_rows // max(group.total_byte_size, 1)
            rows = min(fitting + 1, PAGE_ROWS)
            for batch in file.iter_batches(rows, [number], names, use_threads=False):
                texts = batch.column(names[0])[max(wanted.start - row, 0) : wanted.stop - row]
                yield texts if texts.type == pa.string() else texts.cast(plain_type(texts.type))
                if (row := row + len(batch)) >= wanted.stop:
                    return


def _documents(texts: pa.Array, hashed: bool) -> pa.RecordBatch:
    from lnre_spark.text.document_hash import document_hashes

    hashes = {"document_hash": document_hashes(texts)} if hashed else {}
    return pa.RecordBatch.from_pydict({"text": texts, **hashes})


def _joined(texts: Iterable[pa.Array]) -> Iterator[pa.Array]:
    waiting, size = [], 0
    for each in texts:
        waiting.append(each)
        if (size := size + each.get_total_buffer_size()) >= _BATCH_BYTES // 2:
            yield pa.concat_arrays(waiting) if len(waiting) > 1 else each
            waiting, size = [], 0
    if waiting:
        yield pa.concat_arrays(waiting)
