"""The findings of "Words and Echoes", each checked against an experiment's scores."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from lnre_spark.evaluation.methods import title_of

PLAIN = ("zm", "fzm", "gigp")
ECHO = ("echo-zm", "echo-fzm", "echo-gigp")
PAPERS_FACTOR = 3

Check = tuple[bool, str]  # whether a finding holds, and the figures


def nearest_factor(scores: pd.DataFrame) -> float:
    """Of the factors tried, the one closest to the paper's largest."""
    return min(scores["factor"].unique(), key=lambda factor: abs(np.log(factor / PAPERS_FACTOR)))


def check_findings(scores: pd.DataFrame) -> pd.DataFrame:
    """`finding`, `confirmed` and `evidence`, for those whose methods were run."""
    at = scores[scores["factor"] == nearest_factor(scores)]
    rows = []
    for finding, check in _checks(at.set_index(["text", "quantity", "method"])):
        try:
            rows.append((finding, *check()))
        except KeyError:
            continue
    return pd.DataFrame(rows, columns=["finding", "confirmed", "evidence"])


def _checks(scores: pd.DataFrame) -> Iterator[tuple[str, Callable[[], Check]]]:
    def read(
        methods: Sequence[str], column: str = "rmse", *, of: str = "types", text: str = "original"
    ) -> np.ndarray:
        return np.array([scores.loc[(text, of, method), column] for method in methods])

    def smaller(errors: np.ndarray, others: np.ndarray) -> Check:
        return bool((errors < others).all()), f"{_listed(errors)} against {_listed(others)}"

    def too_low(methods: Sequence[str]) -> Check:
        means = zip(methods, read(methods, "mean_error"), strict=True)
        evidence = ", ".join(f"{title_of(method)} {mean:+.1%}" for method, mean in means)
        return bool((read(methods, "mean_high") < 0).all()), evidence

    def correlated(methods: Sequence[str], sign: int) -> Check:
        r = np.corrcoef(read(methods, "X2"), read(methods))[0, 1]
        return bool(sign * r > 0), f"r = {r:+.2f} over {len(methods)} models"

    zm, richer = PLAIN[:1], PLAIN[1:]
    yield from {
        "ZM predicts types better than fZM and GIGP": lambda: smaller(read(zm), read(richer)),
        "fZM and GIGP predict too few types": lambda: too_low(richer),
        "Types are easier to predict than hapaxes": lambda: smaller(
            read(PLAIN), read(PLAIN, of="hapaxes")
        ),
        "Of plain models, those that fit better predict worse": lambda: correlated(PLAIN, -1),
        "Scrambling the words helps fZM and GIGP": lambda: smaller(
            read(richer, text="scrambled"), read(richer)
        ),
        "ZM does better on real than on scrambled text": lambda: smaller(
            read(zm), read(zm, text="scrambled")
        ),
        "Echo adjustment helps fZM and GIGP": lambda: smaller(read(ECHO[1:]), read(richer)),
        "Echo fZM and GIGP beat echo ZM": lambda: smaller(read(ECHO[1:]), read(ECHO[:1])),
        "Echo GIGP beats partition GIGP": lambda: smaller(read(ECHO[2:]), read(["partition-gigp"])),
        "Echo fZM and GIGP predict hapaxes better than ZM": lambda: smaller(
            read(ECHO[1:], of="document_hapaxes"), read(zm, of="hapaxes")
        ),
        "Of echo models, those that fit better predict better": lambda: correlated(ECHO, 1),
    }.items()


def _listed(errors: np.ndarray) -> str:
    return ", ".join(f"{error:.2%}" for error in errors)
