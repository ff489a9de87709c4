"""Cutoff settings, and the size of the models that they leave."""

import re
from collections.abc import Sequence

from lnre_spark.errors import InputError
from lnre_spark.settings.kinds import refusal

Cutoffs = tuple[int, ...]  # for bigrams, trigrams, ...: those seen this often or less are dropped
GivenCutoffs = str | Sequence[str | Sequence[int]]

_DEFAULTS = ((0, 0), (0, 1), (1, 1), (1, 2))


def parse_cutoffs(settings: GivenCutoffs | None, order: int) -> list[Cutoffs]:
    """Distinct settings from text such as `0-0,1-2`, or from a list of them."""
    if settings is None:
        longer = [(low, *[high] * 3) for low, high in _DEFAULTS]
        return list(dict.fromkeys(each[: order - 1] for each in longer))
    listed = settings.split(",") if isinstance(settings, str) else list(settings)
    if not listed:
        raise InputError("--cutoffs is empty; give settings such as 0-0,1-2")
    return list(dict.fromkeys(_parse(each, order) for each in listed))


def _parse(setting: str | int | Sequence[int], order: int) -> Cutoffs:
    text = str(setting).strip() if isinstance(setting, str | int) else setting_name(tuple(setting))
    if order == 1 and text == setting_name(()):
        return ()
    if not re.fullmatch(r"\d{1,9}([-–]\d{1,9})*", text):
        raise refusal("--cutoffs", text, "is not whole numbers joined by '-'; write 1-2")
    cutoffs = tuple(map(int, re.split("[-–]", text)))
    if len(cutoffs) != order - 1:
        raise InputError(
            f"the cutoffs {text} are for a model of order {len(cutoffs) + 1}, not {order}; "
            "give one number per order above 1, or change --order"
        )
    if list(cutoffs) != sorted(cutoffs):
        raise InputError(
            f"the cutoffs {text} would keep n-grams and drop their parts; "
            f"make them rise or stay level, as in {setting_name(tuple(sorted(cutoffs)))}"
        )
    return cutoffs


def setting_name(cutoffs: Cutoffs) -> str:
    return "-".join(map(str, cutoffs)) or "none"


def model_bytes(sizes: Sequence[int]) -> int:
    """Memory for `sizes[k - 1]` k-grams in KenLM's default hash tables, without the spellings.

    Tables have 1.5 slots per entry. A slot holds an 8-byte key and a word's id, a probability,
    or a probability and a backoff weight, of 4 bytes each. A word has those two in an array.
    """
    slot_bytes = [12, *[16] * (len(sizes) - 2), 12]
    return 8 * sizes[0] + sum(3 * n // 2 * slot for n, slot in zip(sizes, slot_bytes, strict=False))
