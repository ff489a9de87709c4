"""CSV files that are safe to open in a spreadsheet."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lnre_spark.files.paths import Location, open_file

if TYPE_CHECKING:
    import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\n")


def write_csv(frame: pd.DataFrame, location: Location) -> None:
    with open_file(location, "wt", encoding="utf-8", newline="") as file:
        file.write(csv_text(frame))


def csv_text(frame: pd.DataFrame) -> str:
    """`frame` without its index. Text that would run as a formula gets a leading `'`."""
    safe = frame.rename(columns=_as_text)
    for name in safe.columns:
        if safe[name].dtype.kind in "OU":  # U is Arrow's string
            safe[name] = safe[name].map(_as_text)
    return safe.to_csv(index=False, lineterminator="\n")


def _as_text(value: object) -> object:
    if not isinstance(value, str):
        return value
    # Older Pythons leave a lone carriage return unquoted, and it would start a new row.
    text = value.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text
