"""The files that hold counts by slice."""

import re

import pandas as pd
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from lnre_spark.analyses.counts.sliced import as_pandas
from lnre_spark.corpus.slices import PERIODS
from lnre_spark.engine.frames import column, to_driver
from lnre_spark.files.paths import for_spark
from lnre_spark.files.spreadsheets import write_csv

_MOST_FOLDERS = 1000
# Readers guess a folder's type from its name: 007 would come back as 7.
_SURVIVES_AS_FOLDER = re.compile(r"\d{4}-\d\d|(?!(?i:nan|null|inf|infinity)$)[A-Za-z][ -~]{0,60}\w")


def write_words(words: DataFrame, slices: pd.DataFrame, path: str) -> None:
    """Partition by the slices whose values read back unchanged, while the folders are few."""
    names: list[str] = []
    for name in slices.columns:
        values = slices[name]
        fits = name in PERIODS or values.dtype.kind == "i"
        fits = fits or all(_SURVIVES_AS_FOLDER.fullmatch(str(value)) for value in values.unique())
        folders = len(slices[[*names, name]].drop_duplicates())
        plain = name.isidentifier() and not name.startswith("_") and values.dtype.kind != "b"
        if fits and plain and values.notna().all() and 0 < folders <= _MOST_FOLDERS:
            names.append(name)
    writer = words.repartition(*names).write.partitionBy(*names) if names else words.write
    writer.parquet(for_spark(path))


def write_spectra(spectra: DataFrame, by: list[str], path: str) -> None:
    """A slice's values reach the driver once, however long its spectrum."""
    names, keys = ["m", "Vm", "Vm_documents"], list(map(column, by))
    classes = F.sort_array(F.collect_list(F.struct(*names))).alias("m")
    grouped = spectra.repartition(1).groupBy(*keys).agg(classes)
    found = to_driver(grouped.sortWithinPartitions(*keys) if by else grouped)
    slices, rows = as_pandas(found.select(by)), pc.list_parent_indices(found["m"]).to_numpy()
    columns = {name: pd.Categorical(slices[name]).take(rows) for name in by}
    numbers = pc.list_flatten(found["m"]).flatten()
    columns |= {name: each.to_numpy() for name, each in zip(names, numbers, strict=True)}
    write_csv(pd.DataFrame(columns, copy=False), path)
