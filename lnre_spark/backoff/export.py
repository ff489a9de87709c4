"""The steps that make the lines of ARPA models and SRILM counts."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from lnre_spark.backoff.estimation import Estimator
from lnre_spark.backoff.layout import Layout
from lnre_spark.backoff.tables import Side
from lnre_spark.engine.blocks import Batches, Tables, tables_in
from lnre_spark.engine.partitions import Message
from lnre_spark.text.tables.grams import Grams

_LINES_PER_BLOCK = 1 << 14
_LOG_ZERO = -99.0


def arpa_entries(
    partition: int, tables: Tables, *, estimator: Estimator, layout: Layout
) -> Iterator[Message]:
    """The `lines` of the top order, and the `entries` and `backoffs` of the others.

    An n-gram's backoff weight arises where it is a context, so it is sent to the n-gram's home.
    """
    side, (cutoffs,) = estimator.side, estimator.settings
    for table, (probability,), contexts, backoffs in estimator.estimates(tables):
        k = table.order
        is_kept = side.in_model(table) if k == 1 else side.tf(table) > cutoffs[k - 2]
        entries = table.with_values(before=np.minimum(_millionths(probability), 0)).where(is_kept)
        if k == estimator.order:
            yield from _lines(partition, entries)
        else:
            yield Message(f"entries{k}", partition, entries)
        if contexts is not None:
            weights = contexts.with_values(after=_millionths(backoffs[0]))
            yield from layout.send_home(f"backoffs{k - 1}", weights.where(weights["after"] != 0))


def arpa_lines(partition: int, tables: Tables) -> Iterator[Message]:
    """From `entries` and `backoffs`: `lines`."""
    for name, entries in tables.items():
        if name.startswith("entries"):
            after = np.zeros(len(entries), np.int32)
            if (weights := tables.get(f"backoffs{entries.order}")) is not None:
                after = np.append(weights["after"], np.int32(0)).take(weights.find(entries))
            yield from _lines(partition, entries.with_values(**entries.values, after=after))


def count_lines(batches: Batches, *, side: Side) -> Iterator[Message]:
    """From complete n-grams, wherever they are: `lines`."""
    for _, partition, table in tables_in(batches):
        tf = side.tf(table)
        yield from _lines(partition, table.with_values(after=tf).where(tf > 0))


def _millionths(values: np.ndarray) -> np.ndarray:
    """Of the logarithm."""
    logs = np.log10(values, out=np.full(len(values), _LOG_ZERO), where=values > 0)
    return np.rint(1e6 * logs).astype(np.int32)


def _lines(partition: int, table: Grams) -> Iterator[Message]:
    """The n-grams between their numbers `before` and `after`, where they have those."""
    from lnre_spark.text.counting.lines import NO_NUMBER, write_lines
    from lnre_spark.text.strings import spelling

    spelt = spelling(table.words)
    absent = np.full(_LINES_PER_BLOCK, NO_NUMBER)
    for rows in table.slices(_LINES_PER_BLOCK):
        before, after = (rows.values.get(n, absent).astype(np.int64) for n in ("before", "after"))
        text = write_lines(*spelt, rows.ids, before, after, "before" in rows.values)
        yield Message(f"lines{table.order}", partition, pa.py_buffer(text))
