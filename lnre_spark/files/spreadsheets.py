"""CSV files that are safe to open in a spreadsheet."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lnre_spark.files.paths import Location, open_file

if TYPE_CHECKING:
    import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(frame: pd.DataFrame, location: Location) -> None:
    """Write `frame` without its index. Text that would run as a formula gets a leading `'`."""
    safe = frame.rename(columns=_as_text)
    for name in safe.columns:
        if safe[name].dtype.kind == "O":
            safe[name] = safe[name].map(_as_text)
    with open_file(location, "wt", encoding="utf-8", newline="") as file:
        safe.to_csv(file, index=False)


def _as_text(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
