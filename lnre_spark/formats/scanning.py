"""Have Spark read exactly the listed files, in few tasks, and tell each row's file."""

import json
import os
import re
from collections.abc import Sequence

from pyspark.sql import Column, DataFrame, DataFrameReader, SparkSession
from pyspark.sql import functions as F

from lnre_spark.engine.frames import cores
from lnre_spark.engine.readers import has_hadoop
from lnre_spark.files.paths import escape_glob, for_spark, is_uri
from lnre_spark.files.secrets import without_secrets
from lnre_spark.formats.aliases import folder_of_aliases
from lnre_spark.formats.base import FILE, SCHEME_AND_HOST, Listing, SourceFile, path_of
from lnre_spark.formats.patterns import is_hidden
from lnre_spark.formats.trees import folders_above

# Given more paths than this, Spark starts a task for each just to find it.
MOST_NAMED_FILES = 32

_SMALL_FILE_BYTES = 2 << 20
_TASK_BYTES = 64 << 20
_LOCAL_FILES_A_TASK, _REMOTE_FILES_A_TASK = 2500, 250
# Hadoop keeps a checksum file beside each local one, and cannot form its name if it has a colon.
_WITHOUT_CHECKSUMS = {
    "fs.file.impl": "org.apache.hadoop.fs.RawLocalFileSystem",
    "fs.file.impl.disable.cache": "true",
}


def scan(
    spark: SparkSession,
    reader: DataFrameReader,
    listing: Listing,
    files: Sequence[SourceFile],
    *columns: Column | str,
    with_file: bool = True,
) -> DataFrame:
    """`columns` of what `reader` makes of some of a listing's files, and their `FILE`."""
    reader = reader.options(recursiveFileLookup=True, **{"io.file.buffer.size": 1 << 16})
    frame = None
    if not is_uri(listing.root) or suits_spark(spark, files[0].location):
        frame = _in_place(reader, listing, files)
    if frame is None:
        frame, path = _under_other_names(reader, listing, files)
    else:
        path = _path_column(
            plain=all(re.fullmatch(r"[\w/.=-]*", f.location, re.ASCII) for f in files)
        )
    frame = frame.select(*columns, path.alias(FILE)) if with_file else frame.select(*columns)
    return _in_few_tasks(spark, frame, files)


def with_file(table: DataFrame) -> DataFrame:
    """A table's rows and their `FILE`."""
    return table.withColumn(FILE, _path_column(plain=False))


def suits_spark(spark: SparkSession, location: str) -> bool:
    """Whether the engine may reach a URI with credentials of its own."""
    if not has_hadoop(spark):
        return False
    # Spark logs paths, secrets and all, and cannot seek in the files of a plain server.
    return without_secrets(location) == location and not re.match(r"https?:|s?ftp:|.*::", location)


def lacks_connector(error: Exception) -> bool:
    missing = r"No FileSystem for scheme|Class \S+FileSystem not found"
    return bool(re.search(missing, str(error)))


def _in_place(
    reader: DataFrameReader, listing: Listing, files: Sequence[SourceFile]
) -> DataFrame | None:
    """None for files that Spark would pass over, or cannot get at."""
    names = [file.location.rpartition("/")[2] for file in files]
    if any(map(is_hidden, names)):
        return None
    paths = [file.location for file in files]
    suffix = _common_suffix(names)
    if len(files) > MOST_NAMED_FILES:
        paths = _whole_folders(listing, paths, suffix)
    if any(escape_glob(path) != path and ":" in path_of(path) for path in paths):
        return None  # Hadoop's globs, even escaped ones, fail at a colon
    if suffix:
        reader = reader.option("pathGlobFilter", f"*{suffix}")
    if not is_uri(listing.root) and any(":" in name for name in names):
        reader = reader.options(**_WITHOUT_CHECKSUMS)
    try:
        frame = reader.load([escape_glob(for_spark(path)) for path in paths])
        if is_uri(listing.root):
            _ = frame.schema  # Connect resolves late
    except Exception as error:
        if lacks_connector(error):
            return None
        raise
    return frame


def _common_suffix(names: list[str]) -> str:
    first, *others = {os.path.splitext(name)[1] for name in names}
    return first if not others and re.fullmatch(r"\.\w+", first) else ""


def _whole_folders(listing: Listing, locations: list[str], suffix: str) -> list[str]:
    """A folder in place of its files, wherever it holds no others with that suffix."""
    others = listing.neighbours.difference(locations)
    mixed = {
        folder
        for each in others
        if each.endswith((suffix, "/"))
        for folder in folders_above(each.rstrip("/"))
    }
    mixed.update(folders_above(listing.root))

    def widest(location: str) -> str:
        for folder in folders_above(location):
            if folder in mixed:
                break
            location = folder
        return location

    return sorted(set(map(widest, locations)))


def _under_other_names(
    reader: DataFrameReader, listing: Listing, files: Sequence[SourceFile]
) -> tuple[DataFrame, Column]:
    # With their suffixes, as they may be packed.
    named = {f"{n}{_common_suffix([file.path])}": file for n, file in enumerate(files)}
    folder = folder_of_aliases(listing, named)
    paths = F.from_json(F.lit(json.dumps([file.path for file in files])), "array<string>")
    number = F.substring_index("_metadata.file_name", ".", 1).cast("int")
    return reader.load(for_spark(folder)), F.get(paths, number)


def _path_column(plain: bool) -> Column:
    """Worked out for every row, so a `plain` local path takes a short cut."""
    uri = F.col("_metadata.file_path")
    if plain:
        return F.substring_index(F.replace(uri, F.lit(":///"), F.lit(":/")), ":", -1)
    path = F.regexp_replace(uri, SCHEME_AND_HOST, "")
    return F.url_decode(F.replace(path, F.lit("+"), F.lit("%2B")))


def _in_few_tasks(spark: SparkSession, frame: DataFrame, files: Sequence[SourceFile]) -> DataFrame:
    """By default Spark gives a task 32 files however small, and each task shuffles its words."""
    size = sum(file.size for file in files)
    if len(files) <= MOST_NAMED_FILES or size > len(files) * _SMALL_FILE_BYTES:
        return frame
    a_task = _REMOTE_FILES_A_TASK if is_uri(files[0].location) else _LOCAL_FILES_A_TASK
    rounds = max(size // _TASK_BYTES, len(files) // a_task) // cores(spark)
    return frame.coalesce(max(rounds, 1) * cores(spark))
