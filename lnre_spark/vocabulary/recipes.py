"""Rankings by counts that are weighted by age."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np

from lnre_spark.corpus.timeline import Timeline
from lnre_spark.vocabulary.lists import FrequencyLists, Lists
from lnre_spark.vocabulary.table import History
from lnre_spark.vocabulary.units import duration, percent

_WINDOW_SHARES = (0.7, 0.5, 0.4, 0.3, 0.2, 0.15, 0.1, 0.05, 0.025, 0.0125)
_HALF_LIVES = 2.0 ** -np.arange(0, 9, 0.5)  # as shares of the corpus's span


class Ranking(Protocol):
    """A way to rank words, with its settings chosen. Its `str` names it in plain words."""

    name: ClassVar[str]

    def lists(self, history: History) -> Lists:
        """The one list that it makes from that text."""

    def settings(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Frequency:
    name: ClassVar[str] = "frequency"

    def weights(self, timeline: Timeline, origin: int) -> np.ndarray:
        """What a token of each period before `origin` counts for."""
        return np.ones(origin)

    def lists(self, history: History) -> Lists:
        return lists_of([self], history)

    def settings(self) -> dict[str, Any]:
        return {}

    def __str__(self) -> str:
        return "plain frequency"


@dataclass(frozen=True)
class Window(Frequency):
    """Frequency in the last `days`. Older text only breaks ties."""

    name: ClassVar[str] = "window"
    days: float

    def weights(self, timeline: Timeline, origin: int) -> np.ndarray:
        inside = timeline.last[origin - 1] - timeline.mean[:origin] < self.days
        return np.where(inside, 1, 0.5 / timeline.tokens.sum())

    def settings(self) -> dict[str, Any]:
        return {"window_days": self.days}

    def __str__(self) -> str:
        return f"frequency in the newest {duration(self.days)}"


@dataclass(frozen=True)
class Decay(Frequency):
    r"""The leaky capacitor: a token of age :math:`t` counts for :math:`2^{-t / h}`."""

    name: ClassVar[str] = "decay"
    half_life: float

    @classmethod
    def from_leak(cls, share_a_week: float) -> Decay:
        return cls(-7 / float(np.log2(1 - share_a_week)))

    def weights(self, timeline: Timeline, origin: int) -> np.ndarray:
        halvings = (timeline.last[origin - 1] - timeline.mean[:origin]) / self.half_life
        return 2.0 ** -np.minimum(halvings, 1000)  # never 0, so that no word is lost

    @property
    def leak(self) -> float:
        return 1 - 2 ** (-7 / self.half_life)

    def settings(self) -> dict[str, Any]:
        return {"half_life_days": self.half_life, "leak_per_week": self.leak}

    def __str__(self) -> str:
        return (
            f"counts with a half-life of {duration(self.half_life)} "
            f"(a leak of {percent(self.leak, 2)} a week)"
        )


def lists_of(recipes: Sequence[Frequency], history: History) -> FrequencyLists:
    weights = [recipe.weights(history.timeline, history.origin) for recipe in recipes]
    return FrequencyLists(history.periods, np.array(weights))


def candidates(history: History, kinds: Sequence[str]) -> list[Frequency]:
    """The recipes worth trying, plain frequency first and then the mildest."""
    timeline, origin = history.timeline, history.origin
    recipes = [Frequency()]
    if not timeline.dated or origin < 3:
        return recipes
    end = timeline.last[origin - 1]
    if "decay" in kinds:
        recipes += [Decay(float((end - timeline.first[1]) * share)) for share in _HALF_LIVES]
    if "window" in kinds:
        ages = timeline.ages(origin)[1:]
        oldest = {1 + int(np.abs(ages - share).argmin()) for share in _WINDOW_SHARES}
        recipes += [Window(float(end - timeline.first[period] + 1)) for period in sorted(oldest)]
    return recipes
