"""Running totals, a row per word: they spare each run from reading the parts again.

Counts are added and subtracted. Witnesses are combined by exclusive or, which undoes itself, and
leaves the true witness where a word is in one document only.
"""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from lnre_spark.corpus.counting import is_word
from lnre_spark.corpus.partial import SAMPLES
from lnre_spark.store.parts import CELL, union

_SUFFIXES = {size: f"_{size}" for size in SAMPLES} | {100: ""}
SCHEMA = ", ".join(
    [
        "word string, tally byte",
        *(f"tf{s} long, df{s} long, witness{s} int" for s in reversed(_SUFFIXES.values())),
        "tf_before long, tf_new long",
    ]
)


def next_totals(
    totals: DataFrame | None, added: DataFrame | None, removed: DataFrame | None
) -> DataFrame:
    """The totals after some cells were added and others removed."""
    frames = []
    if totals is not None:
        frames.append(totals.withColumn("tf_before", F.col("tf")).drop("tf_new"))
    if removed is not None:
        frames.append(_as_totals(removed, "-"))
    if added is not None and removed is not None:
        frames += [_as_totals(added, "+"), _new_text(added, removed)]
    elif added is not None:
        frames.append(_as_totals(added, "+").withColumn("tf_new", F.col("tf")))
    rows = union(frames)
    sums = []
    for name, kind in map(str.split, SCHEMA.split(", ")[2:]):
        total = f"{'bit_xor' if name.startswith('witness') else 'sum'}({name})"
        sums.append(
            f"cast({f'ifnull({total}, 0)' if name in rows.columns else 0} as {kind}) {name}"
        )
    summed = rows.groupBy("word", "tally").agg(*map(F.expr, sums))
    return summed.where("tf != 0 or tf_before != 0 or not (tf_1 = 0 and tf_10 = 0)")


def whole_counts(totals: DataFrame) -> DataFrame:
    """What `Corpus.partial_counts()` gives."""
    return totals.where("tf != 0").select("word", "tally", "tf", "df", "witness")


def _as_totals(cells: DataFrame, sign: str) -> DataFrame:
    columns = [
        f"if(document_bucket < {size}, {value}, 0) {value.lstrip('+-')}{suffix}"
        for size, suffix in _SUFFIXES.items()
        for value in (f"{sign}tf", f"{sign}df", "witness")
    ]
    return cells.selectExpr("word", "tally", *columns)


def _new_text(added: DataFrame, removed: DataFrame) -> DataFrame:
    """`tf_new`, leaving out text that only moved, as when files are compacted or appended to.

    Where no word of a cell has fallen, the cell's gain is new. Elsewhere text was replaced, and all
    that was added is new.
    """
    rows = union(
        cells.where(is_word()).select(
            "word",
            "tally",
            F.xxhash64(*CELL).alias("cell"),
            (F.col("tf") * sign).alias("gain"),
        )
        for cells, sign in ((added, 1), (removed, -1))
    )
    # After a compaction most cells are as they were, and need no shuffle word by word.
    checksums = rows.groupBy("cell").agg(F.expr("sum(gain * (hash(word) % 1048573)) checksum"))
    touched = rows.join(
        F.broadcast(checksums.where("checksum != 0").select("cell")), "cell", "semi"
    )
    gains = touched.groupBy("cell", "word", "tally").agg(
        F.expr("sum(gain) gain"), F.expr("sum(greatest(gain, 0)) added")
    )
    replaced = F.min("gain").over(Window.partitionBy("cell")) < 0
    new = F.when(replaced, F.col("added")).otherwise(F.col("gain"))
    return gains.select("word", "tally", new.alias("tf_new"))
