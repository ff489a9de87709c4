"""The wire format: a table as one compact block of bytes.

A block spells the words that it uses, so no task needs ids that hold for the whole corpus. It is a
line of JSON, with the name, type and length of some arrays, and then those arrays.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from lnre_spark.text.tables.grams import ONLY_MARKERS, Grams, Key, Runs

Block: TypeAlias = bytes | pa.Buffer
Arrays = dict[str, np.ndarray]

_ALIGNMENT = 8
_LONG_WORD = 16  # bytes on average, as in the names of slices, which compress well
_PACKED = ("marks", "small", "value")


def to_block(grams: Grams, key: Key | None = None) -> bytes:
    """With a `key`, the rows are still to be dealt by it."""
    parts = _packed(grams) if grams.order else {f"value {n}": v for n, v in grams.values.items()}
    if key:
        parts["key"] = np.array(key)
    header = json.dumps([(name, part.dtype.str, part.size) for name, part in parts.items()])
    pieces: list[Any] = [len(header).to_bytes(_ALIGNMENT, "little"), header.encode()]
    pieces += [np.ascontiguousarray(part).view(np.uint8).data for part in parts.values()]
    return b"".join(each for piece in pieces for each in (piece, bytes(-len(piece) % _ALIGNMENT)))


def rows_and_key(block: Block) -> tuple[int, Key | None]:
    parts = _open(block)
    rows = parts["shape"][0] if "shape" in parts else max(map(len, parts.values()))
    return int(rows), Key(*parts["key"].tolist()) if "key" in parts else None


def from_block(block: Block) -> Grams:
    return from_blocks({"": [block]})[""]


def from_blocks(blocks: Mapping[str, Sequence[Block]]) -> dict[str, Grams]:
    """One table per name, all with the same dictionary, which starts with the markers."""
    opened = {name: [_open(block) for block in each] for name, each in blocks.items() if each}
    words, names = ONLY_MARKERS, np.zeros(0, np.int32)
    if spelt := [_spelt(parts) for each in opened.values() for parts in each if "words" in parts]:
        from lnre_spark.text.tables.spellings import dictionary_of

        words, names = dictionary_of(spelt)

    tables = {}
    for name, each in opened.items():
        columns = [key.removeprefix("value ") for key in each[0] if key.startswith("value ")]
        if "words" in each[0]:
            tables[name] = _unpacked(each, columns, words, names)
            names = names[sum(parts["shape"][2] for parts in each) :]
        else:
            values = {c: np.concatenate([parts[f"value {c}"] for parts in each]) for c in columns}
            tables[name] = Grams.of_numbers(**values)
    return tables


def _open(block: Block) -> Arrays:
    data = memoryview(block).toreadonly()
    end = _ALIGNMENT + int.from_bytes(data[:_ALIGNMENT], "little")
    parts = {}
    for name, kind, size in json.loads(bytes(data[_ALIGNMENT:end])):
        end += -end % _ALIGNMENT
        parts[name] = np.frombuffer(data, kind, size, end)
        end += parts[name].nbytes
    return parts


def _packed(grams: Grams) -> Arrays:
    from lnre_spark.text.strings import spelling
    from lnre_spark.text.tables.packing import pack_ids, pack_values
    from lnre_spark.text.tables.spellings import spell

    parts, used = {}, grams.ids.ravel()
    if grams.order > 1 or len(grams) > len(grams.words):  # else the words are spelt row by row
        used, parts["ids"] = pack_ids(used, len(grams.words))
    parts["shape"] = np.array([*grams.ids.shape, len(used)])
    parts["words"] = spelt = spell(*spelling(grams.words), used)
    if len(spelt) > _LONG_WORD * len(used):
        parts["words"] = np.frombuffer(pa.compress(spelt, "zstd"), np.uint8)
        parts["unpacked size"] = np.array([len(spelt)])
    if grams.runs:
        parts |= {"keyed": np.array(grams.runs.kind), "runs": grams.runs.starts.ravel()}
    for name, values in grams.values.items():
        values = np.ascontiguousarray(values, np.int32 if values.dtype == bool else None)
        parts |= zip((f"{kind} {name}" for kind in _PACKED), pack_values(values), strict=True)
    return parts


def _spelt(parts: Arrays) -> np.ndarray:
    if "unpacked size" not in parts:
        return parts["words"]
    return np.frombuffer(pa.decompress(parts["words"], parts["unpacked size"][0], "zstd"), np.uint8)


def _unpacked(
    blocks: list[Arrays], columns: list[str], words: pa.Array, names: np.ndarray
) -> Grams:
    """`names` has the id in `words` of each block's words, block after block."""
    from lnre_spark.text.tables.packing import unpack_ids, unpack_values

    edges = np.cumsum([0, *(parts["shape"][0] for parts in blocks)])
    ids = np.empty((edges[-1], blocks[0]["shape"][1]), np.int32)
    kinds = {c: np.result_type(*{parts[f"value {c}"].dtype for parts in blocks}) for c in columns}
    values = {name: np.empty(edges[-1], kind) for name, kind in kinds.items()}
    for parts, start, end in zip(blocks, edges, edges[1:], strict=False):
        own, names = np.split(names, [parts["shape"][2]])
        if "ids" in parts:
            unpack_ids(parts["ids"], own, ids[start:end].ravel())
        else:
            ids[start:end, 0] = own
        for name, column in values.items():
            unpack_values(*(parts[f"{kind} {name}"] for kind in _PACKED), column[start:end])
    return Grams(words, ids, values, _runs(blocks, edges))


def _runs(blocks: list[Arrays], edges: np.ndarray) -> Runs | None:
    keyed = {tuple(parts["keyed"].tolist()) if "keyed" in parts else () for parts in blocks}
    if len(keyed) > 1 or not (kind := keyed.pop()):
        return None
    first, last, count = kind
    starts = [parts["runs"] + edge for parts, edge in zip(blocks, edges, strict=False)]
    return Runs(first, last, np.concatenate(starts).reshape(-1, count + 1))
