"""Text files, each of which is a document."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from lnre_spark.engine.frames import from_driver
from lnre_spark.errors import InputError
from lnre_spark.files.text import refuse_nul
from lnre_spark.formats import streams
from lnre_spark.formats.base import FILE, Format, Listing, Reading, Rows, path_of


def read(spark: SparkSession, listing: Listing, request: Reading) -> Rows:
    filled = [file for file in listing.files if file.size]
    empty = [file.path for file in listing.files if not file.size]
    for file in filled:
        if file.size > 4 * streams.MOST_CHARACTERS:  # in any encoding, so there is no need to wait
            raise _too_long(file.path)
    frames = []
    if filled:
        frames.append(
            streams.read_streams(spark, listing, filled, request.encoding, document, ["text"])
        )
    if empty:  # Spark passes over these, but they are documents
        frames.append(from_driver(spark, pa.table({"text": [""] * len(empty), FILE: empty})))
    rows = frames[0].union(frames[1]) if len(frames) > 1 else frames[0]
    name = F.substring(FILE, len(path_of(listing.root)) + 2, 1 << 20)
    folder = F.regexp_replace(name, "/?[^/]*$", "")
    frame = rows.select(name.alias("file"), folder.alias("folder"), "text", FILE)
    return Rows(frame, total=len(listing.files))


def document(text: IO[str], path: str) -> Iterator[streams.Row]:
    # One call would set aside memory for the limit, however short the file.
    pieces, size = [], 0
    while piece := text.read(1 << 20):
        refuse_nul(piece, path)
        pieces.append(piece)
        if (size := size + len(piece)) > streams.MOST_CHARACTERS:
            raise _too_long(path)
    yield ["".join(pieces).replace("\r\n", "\n").replace("\r", "\n")]


def _too_long(path: str) -> InputError:
    return InputError(
        f"{path} is one document, and above the limit of {streams.MOST_CHARACTERS >> 20} MiB; "
        "cut it into a folder of files, as with: split -C 1M --additional-suffix=.txt"
    )


FORMAT = Format("text", read, ("txt",), text_column="text")
