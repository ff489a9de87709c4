"""Turn Spark's exceptions into one line that names the cause."""

import contextlib
import re
from collections.abc import Iterator
from urllib.parse import unquote

from pyspark.sql import Column
from pyspark.sql import functions as F

from lnre_spark.errors import InputError

_CAUSES = {
    r"InputError: ([^\n]*?)(?: SQLSTATE|\n|$)": "{}",
    r"No space left on device": (
        "the disk is full; free some space, or move --out, --scratch or SPARK_LOCAL_DIRS"
    ),
    r"OutOfMemoryError": (
        "Spark ran out of memory; run under spark-submit with more --driver-memory "
        "or --executor-memory"
    ),
    r"No module named '(lnre_spark|numba|pyarrow|pandas)'": (
        "the executors lack the module {}; install it on every node, or ship it with --py-files"
    ),
    r"Illegal Parquet type: INT64 \(TIMESTAMP\(NANOS": (
        "Spark cannot read this file's nanosecond timestamps unaided; install the extra "
        "for its file system, or set spark.sql.legacy.parquet.nanosAsLong"
    ),
    r"(?:while reading file|read footer for file:?(?: \w+\{path=)?) ?(\S+?)[.;]?\s": (
        "cannot read {}, which is damaged or has just changed; restore it or move it away"
    ),
    r"Conflicting (?:directory structures|partition column names)": (
        "the folders are partitioned in different ways; give one tree of name=value folders"
    ),
    r"\[(?:CAST_INVALID_INPUT|DIVIDE_BY_ZERO|INVALID_ARRAY_INDEX\w*)\] (.*?)\. ": (
        "{}; correct the expression in --text, --date or --where"
    ),
}


def refusal(*parts: Column | str) -> Column:
    """An expression that fails the job with an InputError made of `parts`, if it is evaluated."""
    pieces = [F.lit(part) if isinstance(part, str) else part for part in ("InputError: ", *parts)]
    return F.raise_error(F.concat(*pieces))


def first_line(error: Exception) -> str:
    """Spark's own account of `error`, without its class name, plan or trace."""
    line = str(error).strip().partition("\n")[0]
    return re.sub(r"^\[[\w.]+\] | SQLSTATE.*|; line \d+ pos \d+;?", "", line).rstrip(".;")


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    """Raise InputError for failures that users can mend. Also works as a decorator."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if type(error).__module__.startswith(("pyspark", "py4j")):
            text = str(error)
            for pattern, message in _CAUSES.items():
                if match := re.search(pattern, text):
                    found = [unquote(g) if g.startswith("file:") else g for g in match.groups()]
                    raise InputError(message.format(*found)) from None
        raise
