"""Tables of n-grams as the compact binary blocks that Spark shuffles.

A block spells the words that it uses, so no task needs ids that hold for the whole corpus.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from lnre_spark.text.ngrams.grams import ONLY_MARKERS, Grams

Parts = dict[str, pa.Array]


def to_block(grams: Grams) -> pa.Buffer:
    parts = {"shape": np.array(grams.ids.shape)}
    if grams.order:
        from lnre_spark.text.ngrams.packing import pack_ids, pack_values

        used, parts["ids"], parts["large ids"] = pack_ids(grams.ids.ravel(), len(grams.words))
        parts["words"] = grams.words.take(used).cast(pa.string())
        for name, values in grams.values.items():
            parts[f"marks {name}"], parts[f"small {name}"], parts[f"value {name}"] = pack_values(
                np.ascontiguousarray(values, values.dtype if values.dtype.kind == "f" else np.int64)
            )
    else:  # summaries stay plain, as the driver reads them
        parts |= {f"value {name}": values for name, values in grams.values.items()}
    row = [pa.ListArray.from_arrays([0, len(part)], part) for part in parts.values()]
    batch = pa.record_batch(row, list(parts))
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return sink.getvalue()


def from_blocks(blocks: Mapping[str, Sequence[pa.Buffer]]) -> dict[str, Grams]:
    """One table per name, all with the same dictionary."""
    opened = {name: [_open(block) for block in each] for name, each in blocks.items() if each}
    spelt = [parts["words"] for each in opened.values() for parts in each if "words" in parts]
    encoded = pa.concat_arrays([ONLY_MARKERS, *(w.cast(ONLY_MARKERS.type) for w in spelt)])
    encoded = encoded.dictionary_encode()
    names = encoded.indices.to_numpy()[len(ONLY_MARKERS) :]

    tables = {}
    for name, each in opened.items():
        columns = [key.removeprefix("value ") for key in each[0] if key.startswith("value ")]
        if "words" in each[0]:
            tables[name] = _unpacked(each, columns, encoded.dictionary, names)
            names = names[sum(len(parts["words"]) for parts in each) :]
        else:
            values = {c: np.concatenate([parts[f"value {c}"] for parts in each]) for c in columns}
            tables[name] = Grams.of_numbers(**values)
    return tables


def _open(block: pa.Buffer) -> Parts:
    batch = pa.ipc.open_stream(block).read_next_batch()
    return {name: part.values for name, part in zip(batch.schema.names, batch.columns, strict=True)}


def _unpacked(blocks: list[Parts], columns: list[str], words: pa.Array, names: np.ndarray) -> Grams:
    """`names` has the id in `words` of each block's words, block after block."""
    from lnre_spark.text.ngrams.packing import unpack_ids, unpack_values

    ends = np.cumsum([parts["shape"][0].as_py() for parts in blocks])
    ids = np.empty((ends[-1], blocks[0]["shape"][1].as_py()), np.int32)
    values = {c: np.empty(ends[-1], blocks[0][f"value {c}"].to_numpy().dtype) for c in columns}
    for parts, start, end in zip(blocks, [0, *ends], ends, strict=False):
        packed = parts["ids"].to_numpy(), parts["large ids"].to_numpy()
        unpack_ids(*packed, names, ids[start:end].ravel())
        names = names[len(parts["words"]) :]
        for name, column in values.items():
            pieces = (parts[f"{kind} {name}"].to_numpy() for kind in ("marks", "small", "value"))
            unpack_values(*pieces, column[start:end])
    return Grams(words, ids, values)
