"""Tables of n-grams as the compact binary blocks that Spark shuffles.

A block spells the words that it uses, so no task needs ids that hold for the whole corpus.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from lnre_spark.text.ngrams.grams import Grams
from lnre_spark.text.ngrams.markers import MARKERS

_ELSEWHERE = 255  # most values fit a byte; this one says that the next exception is meant


def to_block(grams: Grams) -> pa.Buffer:
    from lnre_spark.text.ngrams.rows import rename, words_in_use

    flat = grams.ids.ravel()
    used = words_in_use(flat, len(grams.words))
    used[: len(MARKERS)] = True
    kept = np.flatnonzero(used)
    names = np.empty(len(used), np.int32)
    names[kept] = np.arange(len(kept))
    ids = np.empty(len(flat), np.uint16 if len(kept) <= 1 << 16 else np.int32)
    rename(flat, names, ids)

    parts = {"words": grams.words.take(kept), "ids": ids, "shape": np.array(grams.ids.shape)}
    for name, values in grams.values.items():
        large = values != 0 if values.dtype.kind == "f" else (values >= _ELSEWHERE) | (values < 0)
        rows = np.flatnonzero(large)
        small = np.zeros(len(values), np.uint8) if values.dtype.kind == "f" else values.astype("u1")
        small[rows] = _ELSEWHERE
        parts[f"small {name}"] = small
        parts[f"large {name}"] = values[rows].astype(np.promote_types(values.dtype, np.int32))
    row = [pa.ListArray.from_arrays([0, len(part)], part) for part in parts.values()]
    batch = pa.record_batch(row, list(parts))
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return sink.getvalue()


def from_blocks(blocks: Mapping[str, Sequence[pa.Buffer]]) -> dict[str, Grams]:
    """One table per name, all with the same dictionary."""
    opened = {name: [_open(block) for block in each] for name, each in blocks.items() if each}
    if not opened:
        return {}
    spelt = pa.concat_arrays([parts["words"] for each in opened.values() for parts in each])
    encoded = spelt.dictionary_encode()
    names = encoded.indices.to_numpy()

    tables = {}
    for name, each in opened.items():
        rows = sum(parts["shape"][0].as_py() for parts in each)
        ids = np.empty((rows, each[0]["shape"][1].as_py()), np.int32)
        unfilled = ids.ravel()
        for parts in each:
            if size := len(parts["ids"]):
                from lnre_spark.text.ngrams.rows import rename

                rename(parts["ids"].to_numpy(), names, unfilled[:size])
            names, unfilled = names[len(parts["words"]) :], unfilled[size:]
        columns = [key.removeprefix("small ") for key in each[0] if key.startswith("small ")]
        tables[name] = Grams(encoded.dictionary, ids, {key: _values(each, key) for key in columns})
    return tables


def _open(block: pa.Buffer) -> dict[str, pa.Array]:
    batch = pa.ipc.open_stream(block).read_next_batch()
    return {name: part.values for name, part in zip(batch.schema.names, batch.columns, strict=True)}


def _values(blocks: list[dict[str, pa.Array]], name: str) -> np.ndarray:
    small, large = (
        np.concatenate([parts[f"{size} {name}"].to_numpy() for parts in blocks])
        for size in ("small", "large")
    )
    values = small.astype(large.dtype)
    values[small == _ELSEWHERE] = large
    return values
