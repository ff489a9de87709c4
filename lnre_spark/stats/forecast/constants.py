"""The forecast's constants, which `python -m benchmarks.forecast_constants` derives."""

from __future__ import annotations

import functools
import json
from importlib.resources import files
from typing import NamedTuple

FILE = "constants.json"
_HIGHEST_ORDER = 5


class Trend(NamedTuple):
    """How the exponent of the hapaxes' growth is continued; see `trend.Growth`."""

    typical: float
    pull: float = 0.0
    pull_per_variance: float = 0.0
    slope_of_few: float = 0.0
    slope_per_code: float = 0.0
    single: tuple[float, float] = (0.0, 0.0)
    burst: tuple[float, float] = (0.0, 0.0)


class Spread(NamedTuple):
    """How wide an interval is; see `intervals.log_margin`."""

    fresh: float
    own: float
    trend: float
    near: float
    far: float
    power: float
    few: float
    skew: float


class Constants(NamedTuple):
    trend: Trend
    spreads: dict[str, Spread]  # by column of the forecast


def constants_for(unit: str, order: int) -> Constants:
    kind = "scrambled" if unit == "tokens" else f"order {min(order, _HIGHEST_ORDER)}"
    values = _table()[kind]
    spreads = {name: Spread(**each) for name, each in values["spreads"].items()}
    return Constants(Trend(**values["trend"]), spreads)


@functools.cache
def _table() -> dict[str, dict]:
    return json.loads(files("lnre_spark.stats.forecast").joinpath(FILE).read_bytes())
