"""Users' text files, decoded strictly."""

import codecs
import contextlib
import io
import lzma
import zlib
from collections.abc import Iterator
from typing import IO

from lnre_spark.errors import InputError
from lnre_spark.files.paths import Location, open_file

ENCODING_ADVICE = (
    "save it as UTF-8, or name its encoding, as in --encoding cp1252 or --encoding utf-16"
)


def check_encoding(encoding: str) -> str:
    """The codec to read with: UTF-8 may start with a byte-order mark."""
    try:
        "a".encode(encoding)  # unlike a look-up, this refuses codecs such as base64
    except (LookupError, UnicodeError):
        raise InputError(f"unknown encoding {encoding!r}; try utf-8, cp1252 or utf-16") from None
    name = codecs.lookup(encoding).name
    return "utf-8-sig" if name == "utf-8" else name


@contextlib.contextmanager
def open_text(
    location: Location,
    encoding: str = "utf-8",
    *,
    compression: str | None = "infer",
    newline: str | None = None,
) -> Iterator[IO[str]]:
    """Open for reading. Failures to decode or unpack, inside the block too, raise InputError.

    `compression` is "infer" (from the name), "gzip", "bz2", "xz" or None.
    """
    with (
        open_file(location, compression=compression) as file,
        decoded(file, location, encoding, newline) as text,
    ):
        yield text


@contextlib.contextmanager
def decoded(
    file: IO[bytes], location: Location, encoding: str, newline: str | None
) -> Iterator[IO[str]]:
    """The text of an open file, whose `location` is for messages."""
    codec = check_encoding(encoding)
    try:
        yield io.TextIOWrapper(file, codec, newline=newline)
    except UnicodeError as error:
        name = codec.removesuffix("-sig")
        raise InputError(f"{location} is not valid {name}; {ENCODING_ADVICE}") from error
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"cannot read {location}: {error}; restore it or move it away") from error


def refuse_nul(text: str, location: Location) -> None:
    """UTF-16 without its mark is often valid UTF-8, but every word would fall into letters."""
    if "\0" in text:
        raise InputError(f"{location} holds NUL bytes; if it is UTF-16, give --encoding utf-16-le")
