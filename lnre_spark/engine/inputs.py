"""Which file was at fault, where the engine's reader does not say."""

import collections
from collections.abc import Mapping

_LATEST: collections.deque[Mapping[str, str]] = collections.deque(maxlen=16)


def note_parquet_inputs(names: Mapping[str, str]) -> None:
    """Given, by the path at which the engine reads each file, its name for users."""
    _LATEST.appendleft(names)


def damaged_input() -> str | None:
    """The first of the files read lately that Arrow cannot read either."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    for names in list(_LATEST):
        for path, name in names.items():
            try:
                with pq.ParquetFile(path) as file:
                    for batch in file.iter_batches(1024):
                        batch.validate(full=True)
            except (pa.ArrowException, OSError):
                return name
    return None
