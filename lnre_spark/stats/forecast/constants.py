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

    typical: float  # the exponent to which that of every text is pulled
    pull: float = 0.0  # the rate of that pull
    pull_per_variance: float = 0.0  # what the hapaxes' relative variance adds to the rate
    slope_of_few: float = 0.0  # added to the exponent's slope, divided by the number of units
    slope_per_code: float = 0.0  # added to it where many hapaxes have a letter beside a digit
    single: tuple[float, float] = (0.0, 0.0)  # weights of the drift in `Growth.single`
    burst: tuple[float, float] = (0.0, 0.0)  # and in `Growth.burst`


class Spread(NamedTuple):
    """How wide an interval is; see `intervals.log_margin`."""

    fresh: float  # the weight of chance in the text that is forecast
    own: float  # of chance in the sample
    trend: float  # of that chance's effect on the trend
    near: float  # the trend's own error, in proportion to u
    far: float  # and to u squared
    power: float  # to which the hapaxes' relative variance is raised
    few: float  # added to their relative standard error, divided by the number of units
    skew: float  # how much farther the interval reaches above the forecast than below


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
