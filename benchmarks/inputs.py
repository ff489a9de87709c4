"""The benchmarks' corpora, made once from the shared ones and kept in benchmarks/data."""

import functools
import json
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from lnre_spark.text.encoder import Encoder
from lnre_spark.text.tokenizer import Tokenizer

SHARED = Path(__file__).resolve().parents[2] / "shared"
DATA = Path(os.environ.get("LNRE_BENCHMARK_DATA", Path(__file__).parent / "data"))
LARGE = ("au_pm_transcripts", "un_debates")
_ROW_GROUP_BYTES = 12 << 20


def shared(name: str) -> Path:
    path = SHARED / "corpora" / f"{name}.parquet"
    if not path.exists():
        raise SystemExit(f"this benchmark needs {path}")
    return path


def _kept(tables: Callable[..., Iterator[pa.Table]]) -> Callable[..., Path]:
    """Turn a generator of tables into a folder with a file for each, made on first use."""

    @functools.wraps(tables)
    def folder(*arguments: object) -> Path:
        path = DATA / "-".join(map(str, [tables.__name__, *arguments]))
        if not path.exists():
            partial = path.with_name(f"{path.name}.{os.getpid()}")
            partial.mkdir(parents=True)
            for number, table in enumerate(tables(*arguments)):
                groups = (
                    1
                    if tables.__name__ == "one_row_group"
                    else -(-table.nbytes // _ROW_GROUP_BYTES)
                )
                pq.write_table(
                    table,
                    partial / f"part-{number:05}.parquet",
                    row_group_size=-(-len(table) // groups),
                    compression="zstd",
                    use_dictionary=["source"],
                )
            shutil.move(partial, path)
        return path

    return folder


def _dealt(table: pa.Table, hands: int) -> Iterator[pa.Table]:
    return (table.take(np.arange(hand, len(table), hands)) for hand in range(hands))


def _english() -> pa.Table:
    return pq.read_table(shared(LARGE[0]))


@_kept
def eight_files() -> Iterator[pa.Table]:
    """The two large shared corpora: 65M tokens."""
    return _dealt(pa.concat_tables(pq.read_table(shared(name)) for name in LARGE), 8)


@_kept
def two_sources() -> Iterator[pa.Table]:
    """`eight_files` with each corpus as one source, so that there are few slices."""
    tables = ((name, pq.read_table(shared(name)).drop(["source"])) for name in LARGE)
    named = (table.append_column("source", pa.repeat(name, len(table))) for name, table in tables)
    return _dealt(pa.concat_tables(named), 8)


def one_json_file() -> Path:
    """`eight_files` as JSON Lines."""
    path = DATA / "eight_files.jsonl"
    if not path.exists():
        partial = path.with_suffix(f".{os.getpid()}")
        with partial.open("w", encoding="utf-8") as file:
            for row in pq.read_table(eight_files()).to_pylist():
                file.write(json.dumps(row, ensure_ascii=False, default=str) + "\n")
        partial.rename(path)
    return path


def _rewritten(change: Callable[[np.ndarray], None]) -> Iterator[pa.Table]:
    """`eight_files`, after `change` has worked on the bytes of their text."""
    for path in sorted(eight_files().iterdir()):
        table = pq.read_table(path).combine_chunks()
        _, offsets, stored = table["text"].chunk(0).buffers()
        change(data := np.frombuffer(stored, np.uint8).copy())
        yield _with_text(
            table, pa.StringArray.from_buffers(len(table), offsets, pa.py_buffer(data))
        )


@_kept
def misspelt(copy: int, one_in: int = 1500) -> Iterator[pa.Table]:
    """`eight_files` with one letter in `one_in` replaced: synthetic typos, which are new words."""
    random = np.random.default_rng(copy)

    def mistype(data: np.ndarray) -> None:
        places = random.integers(len(data), size=len(data) // one_in)
        places = places[(data[places] >= ord("a")) & (data[places] <= ord("z"))]
        data[places] = random.integers(ord("a"), ord("z") + 1, len(places))

    return _rewritten(mistype)


@_kept
def respelt(copy: int) -> Iterator[pa.Table]:
    """Synthetic: `eight_files` with its rarer letters exchanged, so that most types are new."""
    letters, becomes = np.frombuffer(b"bfgjkpqvwxyz", np.uint8), np.arange(256, dtype=np.uint8)
    if copy:
        becomes[letters] = np.random.default_rng(copy).permutation(letters)
        becomes[letters - 32] = becomes[letters] - 32
    return _rewritten(lambda data: np.copyto(data, becomes[data]))


def scaled(copies: int, kind: Callable[[int], Path] = misspelt) -> Path:
    """65M tokens a copy, with a vocabulary that keeps growing: 10 make 650M, 16 a billion."""
    folder = DATA / f"scaled-{kind.__name__}-{copies}"
    folder.mkdir(parents=True, exist_ok=True)
    for copy in range(copies):
        for path in kind(copy).iterdir():
            if not (link := folder / f"copy-{copy:02}-{path.name}").exists():
                os.link(path, link)
    return folder


def web_like() -> Path:
    """65M tokens, most with a synthetic typo: tens of millions of types."""
    return misspelt(0, 2)


@_kept
def first_tokens(tokens: int) -> Iterator[pa.Table]:
    """About that many tokens of English, in documents spread over the years."""
    table = _english()
    rows = max(10, len(table) * tokens // 33_000_000)
    table = table.take(np.random.default_rng(0).permutation(len(table))[:rows])
    yield table if rows > 10 else _with_text(table, pc.utf8_slice_codeunits(table["text"], 0, 600))


@_kept
def one_row_group() -> Iterator[pa.Table]:
    yield _english()


@_kept
def small_files() -> Iterator[pa.Table]:
    return _dealt(_english().combine_chunks(), 5000)


@_kept
def books(count: int = 100) -> Iterator[pa.Table]:
    """English joined into `count` documents."""
    table = _english().combine_chunks()
    firsts = np.linspace(0, len(table), count + 1).astype(np.int32)
    text = pc.binary_join(pa.ListArray.from_arrays(firsts, table["text"].chunk(0)), "\n\n")
    yield _with_text(table.take(firsts[:-1]), text)


@_kept
def ten_word_documents() -> Iterator[pa.Table]:
    """Ten million of them."""
    wanted = 10_000_000
    for path in sorted(scaled(2).iterdir()):
        table = pq.read_table(path).combine_chunks()
        split = pc.ascii_split_whitespace(table["text"].chunk(0))
        firsts = np.arange(0, len(split.values), 10, dtype=np.int32)[: wanted + 1]
        text = pc.binary_join(pa.ListArray.from_arrays(firsts, split.values), " ")
        origins = pc.list_parent_indices(split).take(firsts[:-1])
        yield table.select(["date", "source"]).take(origins).append_column("text", text)
        if not (wanted := wanted - len(text)):
            return


@_kept
def ready_tokens() -> Iterator[pa.Table]:
    """English as arrays of words."""
    for table in _dealt(_english(), 4):
        encoder = Encoder(Tokenizer())
        tokens = encoder.encode(table["text"].combine_chunks())
        words = encoder.lexicon.words().take(tokens.ids).cast(pa.string())
        yield _with_text(table, pa.ListArray.from_arrays(tokens.documents, words))


@_kept
def chinese() -> Iterator[pa.Table]:
    """Synthetic: each English word becomes one Han character, with full-width punctuation."""
    for table in _dealt(_english(), 4):
        encoder = Encoder(Tokenizer())
        tokens = encoder.encode(table["text"].combine_chunks(), sentences=True)
        codes = (0x4E00 + tokens.ids % 9000).astype("<u4")
        codes[tokens.sentences[1:] - 1] = ord("。")
        data = pa.py_buffer(codes.tobytes().decode("utf-32-le").encode())
        offsets = pa.py_buffer((3 * tokens.documents).astype(np.int32))
        yield _with_text(table, pa.StringArray.from_buffers(len(table), offsets, data))


def _with_text(table: pa.Table, text: pa.Array) -> pa.Table:
    return table.set_column(table.column_names.index("text"), "text", text)
