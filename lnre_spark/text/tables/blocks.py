"""The wire format: a table as one compact block of bytes.

A block spells the words that it uses, so no task needs ids that hold for the whole corpus. It holds
its `_SIZES`, its `_Layout` as JSON, the words, and then the runs, ids and values. A large exchange
has very many small blocks, so little is done in Python for each.
"""

import functools
import itertools
import json
import struct
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from lnre_spark.text.tables.grams import ONLY_MARKERS, Grams, Key, Runs

Block: TypeAlias = bytes | pa.Buffer

# The rows and words; the bytes of the words in full; those of the layout, words and runs as stored.
_SIZES = struct.Struct("<6q")
_ALIGNMENT = 8
_LARGE_COPY = 1 << 18
_LONG_WORD = 16  # bytes on average, as in the names of slices, which compress well


class _Layout(NamedTuple):
    """What the blocks of one table have in common."""

    order: int
    values: tuple[tuple[str, str], ...]  # names and types
    key: Key | None
    runs: tuple[int, int, int] | None  # see `Runs.kind`


class _Opened(NamedTuple):
    layout: _Layout
    rows: int
    words: int
    spelt: np.ndarray
    runs: np.ndarray
    body: np.ndarray  # the ids and values


def to_block(grams: Grams, key: Key | None = None) -> Block:
    """With a `key`, the rows are still to be dealt by it."""
    values = {name: np.ascontiguousarray(column) for name, column in grams.values.items()}
    if grams.order:
        values = {n: v.astype(np.int32) if v.dtype == bool else v for n, v in values.items()}
        words, spelt, *body = _packed(grams, list(values.values()))
    else:  # as they are, so that a driver reads them without numba
        words, spelt = 0, memoryview(b"")
        body = [column.view(np.uint8).data for column in values.values()]
    stored = spelt
    if len(spelt) > _LONG_WORD * words:
        stored = min(spelt, memoryview(pa.compress(spelt, "zstd", asbytes=True)), key=len)
    runs = grams.runs.starts.astype(np.int64, copy=False).tobytes() if grams.runs else b""
    kinds = tuple((name, column.dtype.str) for name, column in values.items())
    layout = _as_json(_Layout(grams.order, kinds, key, grams.runs.kind if grams.runs else None))
    sizes = _SIZES.pack(len(grams), words, len(spelt), len(layout), len(stored), len(runs))
    pieces: list[bytes | memoryview] = [sizes, layout, stored, runs, *body]
    return joined([each for piece in pieces for each in (piece, bytes(-len(piece) % _ALIGNMENT))])


def joined(pieces: Sequence[Block | memoryview]) -> Block:
    """numpy lets other threads run while it copies, but is slower to start."""
    if sum(map(len, pieces)) < _LARGE_COPY:
        return b"".join(pieces)
    return pa.py_buffer(np.concatenate([np.frombuffer(piece, np.uint8) for piece in pieces]))


def rows_and_key(block: Block) -> tuple[int, Key | None]:
    rows, _, _, layout_size, _, _ = _SIZES.unpack_from(block)
    return rows, _layout_of(block, layout_size).key


def from_block(block: Block) -> Grams:
    return from_blocks({"": [block]})[""]


def from_blocks(blocks: Mapping[str, Sequence[Block]]) -> dict[str, Grams]:
    """One table per name, all with the same dictionary, which starts with the markers."""
    opened = {name: [_open(block) for block in each] for name, each in blocks.items() if each}
    words, names = ONLY_MARKERS, np.zeros(0, np.int32)
    if spelt := [block.spelt for each in opened.values() for block in each if block.layout.order]:
        from lnre_spark.text.tables.spellings import dictionary_of

        words, names = dictionary_of(spelt)

    tables = {}
    for name, each in opened.items():
        if each[0].layout.order:
            tables[name] = _unpacked(each, words, names)
            names = names[sum(block.words for block in each) :]
        else:
            parts = list(map(_numbers, each))
            values = {column: np.concatenate([p[column] for p in parts]) for column in parts[0]}
            tables[name] = Grams.of_numbers(**values)
    return tables


@functools.lru_cache
def _as_json(layout: _Layout) -> bytes:
    return json.dumps(layout, default=int).encode()


@functools.lru_cache
def _from_json(text: bytes) -> _Layout:
    order, values, key, runs = json.loads(text)
    return _Layout(order, tuple(map(tuple, values)), key and Key(*key), runs and tuple(runs))


def _layout_of(block: Block, size: int) -> _Layout:
    return _from_json(bytes(memoryview(block)[_SIZES.size : _SIZES.size + size]))


def _aligned(size: int) -> int:
    return size + -size % _ALIGNMENT


def _open(block: Block) -> _Opened:
    rows, words, spelt_size, layout_size, stored_size, runs_size = _SIZES.unpack_from(block)
    data = np.frombuffer(memoryview(block).toreadonly(), np.uint8)
    data = data[_SIZES.size + _aligned(layout_size) :]
    spelt, rest = data[:stored_size], data[_aligned(stored_size) :]
    if stored_size < spelt_size:
        spelt = np.frombuffer(pa.decompress(spelt, spelt_size, "zstd"), np.uint8)
    layout = _layout_of(block, layout_size)
    return _Opened(layout, rows, words, spelt, rest[:runs_size], rest[runs_size:])


def _numbers(block: _Opened) -> dict[str, np.ndarray]:
    columns, start = {}, 0
    for name, kind in block.layout.values:
        columns[name] = np.frombuffer(block.body, kind, block.rows, start)
        start += _aligned(columns[name].nbytes)
    return columns


def _packed(grams: Grams, values: list[np.ndarray]) -> tuple[int, memoryview, memoryview]:
    """The number of words in use, their spellings, and the ids and values."""
    from lnre_spark.text.strings import spelling
    from lnre_spark.text.tables.packing import pack_ids, pack_values, room_for
    from lnre_spark.text.tables.spellings import spell

    packed, end = room_for([grams.ids, *values]), 0
    used = grams.ids.ravel()
    if grams.order > 1 or len(grams) > len(grams.words):  # else the words are spelt row by row
        used, end = pack_ids(used, len(grams.words), packed)
    for column in values:
        end = pack_values(column, packed, end)
    return len(used), spell(*spelling(grams.words), used).data, packed[:end].data


def _unpacked(blocks: list[_Opened], words: pa.Array, names: np.ndarray) -> Grams:
    """`names` has the id in `words` of each block's words, block after block."""
    from lnre_spark.text.tables.packing import unpack_ids, unpack_values

    edges = [0, *itertools.accumulate(block.rows for block in blocks)]
    layouts = {block.layout for block in blocks}
    ids, values = np.empty((edges[-1], blocks[0].layout.order), np.int32), {}
    for name, _ in blocks[0].layout.values:
        kind = np.result_type(*(dict(layout.values)[name] for layout in layouts))
        values[name] = np.empty(edges[-1], kind)
    for block, start, end in zip(blocks, edges, edges[1:], strict=False):
        own, names = names[: block.words], names[block.words :]
        if block.layout.order == 1 and block.words == block.rows:
            ids[start:end, 0], read = own, 0
        else:
            read = unpack_ids(block.body, own, ids[start:end].ravel())
        for name, stored in block.layout.values:
            read = unpack_values(block.body, block.body.view(stored), read, values[name][start:end])
    return Grams(words, ids, values, _runs(blocks, edges))


def _runs(blocks: list[_Opened], edges: list[int]) -> Runs | None:
    kinds = {block.layout.runs for block in blocks}
    if len(kinds) > 1 or not (kind := kinds.pop()):
        return None
    first, last, count = kind
    starts = [block.runs.view(np.int64) + edge for block, edge in zip(blocks, edges, strict=False)]
    return Runs(first, last, np.concatenate(starts).reshape(-1, count + 1))
