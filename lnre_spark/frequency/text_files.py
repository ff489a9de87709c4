"""Text files, plain or compressed, on any file system."""

import bz2
import gzip
import io
import lzma
import os
import re
import zlib
from collections.abc import Callable, Iterable

from lnre_spark.errors import InputError
from lnre_spark.files.paths import Location, open_file

# zipfR leaves plain text under .gz and .bz2, so reading goes by a file's signature, not its name.
_DECOMPRESS: dict[bytes, Callable[[bytes], bytes]] = {
    rb"\x1f\x8b": gzip.decompress,
    rb"BZh[1-9]1AY&SY": bz2.decompress,
    rb"\xfd7zXZ": lzma.decompress,
}


def read_lines(path: Location, encoding: str = "utf-8") -> list[str]:
    """The lines of a file, without their endings or a byte order mark."""
    with open_file(path) as file:
        data = file.read()
    try:
        unpack = next((f for mark, f in _DECOMPRESS.items() if re.match(mark, data)), bytes)
        text = io.TextIOWrapper(io.BytesIO(unpack(data)), encoding=encoding).read()
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding} text ({error}); save it as UTF-8 or give its encoding"
        ) from error
    except LookupError as error:
        raise InputError(f"unknown encoding {encoding!r}; try utf-8, utf-16 or cp1252") from error
    except (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"cannot unpack {path}: {error}; copy the file again") from error
    if "\0" in text:
        raise InputError(f"{path} holds zero bytes; if it is text, give its encoding (utf-16?)")
    return text.removeprefix("\ufeff").split("\n")


def write_lines(lines: Iterable[str], path: Location) -> None:
    """Write UTF-8 with Unix line endings, compressed if the name ends in .gz, .bz2 or .xz."""
    data = "".join(f"{line}\n" for line in lines).encode()
    with open_file(path, "wb", compression="infer") as file:
        file.write(data)


def file_kind(path: Location) -> str:
    """The suffix that names the format: "spc" for brown.spc.gz."""
    return re.sub(r"\.(gz|bz2|xz)$", "", os.fspath(path).lower()).rpartition(".")[2]
