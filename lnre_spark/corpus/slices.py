"""The slices that counts can be kept apart by: periods, sources and any other column."""

from collections.abc import Callable, Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from lnre_spark.engine.frames import column
from lnre_spark.errors import InputError


def _month(date: Column) -> Column:
    return F.substring(date.cast("string"), 1, 7)


def _monday(date: Column) -> Column:
    # Day 0 was a Thursday. Sail's `weekday` is wrong on Sundays.
    return F.date_sub(date, F.pmod(F.unix_date(date) + 3, F.lit(7)).cast("int"))


PERIODS: dict[str, Callable[[Column], Column]] = {
    "day": lambda date: date,
    "week": _monday,
    "month": _month,
    "year": F.year,
    "month_of_year": F.month,
}


def named_slices(
    by: Sequence[str], *, has_dates: bool, has_sources: bool
) -> tuple[dict[str, Column], list[str]]:
    """The `slices` and `others` with which `Corpus.count` counts by these names.

    A period of an undated document is null.
    """
    slices, others = {}, []
    for name in slice_names(by):
        if name in PERIODS and has_dates:
            slices[name] = PERIODS[name](F.col("date"))
        elif name == "source" and not has_sources:
            raise InputError("--by source needs sources; name their column with --source")
        elif name in (*PERIODS, "date") and not has_dates:
            step = f"name their column with --date, or write '({name})' for a column of that name"
            raise InputError(f"--by {name} needs dates; {step}")
        else:
            slices[name] = column(name)
            if name not in ("date", "source"):
                others.append(name)
    return slices, others


def count_slices(values: DataFrame) -> int:
    """From `Corpus.slice_rows`."""
    refuse_nested(values.schema)
    return values.distinct().count()


def refuse_nested(slices: T.StructType) -> None:
    for field in slices:
        if isinstance(field.dataType, T.ArrayType | T.MapType | T.StructType):
            raise InputError(
                f"--by {field.name} holds {field.dataType.simpleString()}, not one value a "
                "document; give one of its elements, as in tags[0] or meta.language"
            )
        if isinstance(field.dataType, T.BinaryType | T.DayTimeIntervalType):
            raise InputError(
                f"--by {field.name} holds {field.dataType.simpleString()}, which no table can "
                f"show; give it as text, as in 'string({field.name})'"
            )


def slice_names(by: Sequence[str]) -> list[str]:
    """Each name once. Our own may be typed in any letter case, and with hyphens."""
    names = [name.strip() for name in by.split(",")] if isinstance(by, str) else by
    ours = (*PERIODS, "date", "source")
    plain = [name.lower().replace("-", "_") for name in names]
    chosen = (own if own in ours else name for name, own in zip(names, plain, strict=True))
    return list(dict.fromkeys(chosen))
