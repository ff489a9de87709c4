"""zipfR's .spc files. What they cannot hold goes in extra columns, which zipfR ignores."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from lnre_spark.files.paths import Location
from lnre_spark.stats.frequency.tables import read_table, write_table

if TYPE_CHECKING:
    from lnre_spark.stats.frequency.spectrum import Spectrum


def read_spc(path: Location, encoding: str) -> dict[str, Any]:
    """The arguments of `Spectrum` that a file holds."""
    table = read_table(path, ["m", "Vm"], encoding)
    m, counts = table.numbers("m", least=1, whole=True), table.numbers("Vm")
    table.require_distinct("m", m.tolist())
    arguments: dict[str, Any] = {"m": m, "Vm": counts}
    if "echo" in table:
        arguments["N"] = sum(
            k * count for k, count in zip(m.tolist(), counts.tolist(), strict=True)
        )
        arguments["Vm"] = counts - table.numbers("echo", whole=True)
    if "VVm" in table:
        arguments["VVm"] = table.numbers("VVm")
    for name in ("N", "V", "VV", "m_max"):
        if f"spectrum_{name}" in table and len(m):
            arguments[name] = table.numbers(f"spectrum_{name}")[0]
    return arguments


def write_spc(spectrum: Spectrum, path: Location) -> None:
    counts = dict(zip(spectrum.m.tolist(), spectrum.counts.tolist(), strict=True))
    totals: dict[str, float | None] = {"VV": spectrum.VV}
    extra: dict[str, Any] = {} if spectrum.variances is None else {"VVm": spectrum.variances}
    if spectrum.expected or not spectrum.complete:
        totals |= {"N": spectrum.N, "V": spectrum.V, "m_max": spectrum.m_max}
        if not counts and spectrum.variances is None:
            counts = {1: 0}  # the totals need a row to stand in
    elif spectrum.echoes:
        counts[spectrum.echoes] = counts.get(spectrum.echoes, 0) + 1
        extra["echo"] = [int(m == spectrum.echoes) for m in sorted(counts)]
    for name, total in totals.items():
        if total is not None:
            extra[f"spectrum_{name}"] = [total] * len(counts)
    write_table({"m": sorted(counts), "Vm": [counts[m] for m in sorted(counts)], **extra}, path)
