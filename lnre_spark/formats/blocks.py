"""A text file as blocks of whole lines in UTF-8, however it is packed and encoded."""

import codecs
import io
import lzma
from collections.abc import Callable, Iterable, Iterator
from typing import IO

import numpy as np
import pyarrow as pa

from lnre_spark.errors import InputError
from lnre_spark.files.text import decoded, refuse_nul

Blocks = Iterator[bytes]

# Of a text file, a line or a CSV row. More could not be one document, so reading stops there.
MOST_BYTES = 256 << 20
BLOCK_BYTES = 2 << 20
UTF_8 = "utf-8-sig"

_UNPACKERS: dict[str, Callable[[IO[bytes]], IO[bytes]]] = {
    "gz": lambda stored: pa.input_stream(stored, "gzip"),
    "bz2": lambda stored: pa.input_stream(stored, "bz2"),
    "xz": lzma.LZMAFile,
}


def is_packed(path: str) -> bool:
    return _suffix(path) in _UNPACKERS


def unpacked(stored: IO[bytes], path: str) -> IO[bytes]:
    return _UNPACKERS[_suffix(path)](stored) if is_packed(path) else stored


def blocks_of(file: IO[bytes], path: str, encoding: str, size: int) -> Blocks:
    """Of about `size` bytes, or one line if that is longer."""
    with decoded(file, path, encoding, newline="") as text:
        read = file.read if encoding == UTF_8 else lambda count: text.read(count).encode()
        for number, block in enumerate(_whole_lines(read, size, path)):
            if not _is_utf8(block):
                raise UnicodeError
            if number == 0:
                block = block.removeprefix(codecs.BOM_UTF8)
                refuse_nul(io.BytesIO(block).readline(1024).decode(errors="ignore"), path)
            if block:
                yield block


def lines(blocks: Iterable[bytes]) -> Iterator[str]:
    """With their ends: a line feed, a carriage return or both."""
    for block in blocks:
        yield from io.TextIOWrapper(io.BytesIO(block), "utf-8", newline="")


def count_line_ends(block: bytes) -> int:
    content = np.frombuffer(block, np.uint8)
    return int(np.count_nonzero(content == ord("\n")) or np.count_nonzero(content == ord("\r")))


def as_array(block: bytes) -> pa.Array:
    """One value, without a copy, for Arrow's functions: unlike Python's, they release the GIL."""
    offsets = pa.py_buffer(np.array([0, len(block)], np.int32))
    return pa.Array.from_buffers(pa.binary(), 1, [None, offsets, pa.py_buffer(block)])


def above_the_limit(what: str) -> InputError:
    return InputError(
        f"{what} is above the limit of {MOST_BYTES >> 20} MiB; "
        "write one document a line, and split a longer one"
    )


def _whole_lines(read: Callable[[int], bytes], size: int, path: str) -> Blocks:
    rest = b""
    while new := read(max(size, min(len(rest), MOST_BYTES - len(rest)))):
        # A last carriage return may have its line feed in the next read.
        end = new.rfind(b"\n") + 1 or new.rfind(b"\r", 0, -1) + 1
        if end:
            yield rest + memoryview(new)[:end]
            rest = b""
        rest += new[end:]
        if len(rest) > MOST_BYTES:
            raise above_the_limit(f"a line of {path}")
    if rest:
        yield rest


def _is_utf8(block: bytes) -> bool:
    try:
        as_array(block).cast(pa.string())
    except pa.ArrowInvalid:
        return False
    return True


def _suffix(path: str) -> str:
    return path.rpartition(".")[2].lower()
