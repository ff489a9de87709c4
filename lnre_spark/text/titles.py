"""Abbreviations that stand before a name, so that their full stop ends no sentence.

No property of characters tells them. Each counts as written here, with a first capital, and in
capitals. One that is also a word or a unit ("rep", "ms") is written with its capital.
"""

import numpy as np

from lnre_spark.text.compiled import inlined
from lnre_spark.text.intrinsics import eight_bytes

_BY_LANGUAGE = {
    "English": "mr mrs Ms Mx messrs dr drs prof Rev Revd Fr Hon Rt Sen Rep Gov Pres Amb Gen Brig "
    "Col Lt Lieut Maj Capt Sgt Cpl Pvt Adm Cmdr Cdr Supt Insp St Mt vs",
    "French": "Mme Mmes Mlle Mgr Pr Ste",
    "German and Dutch": "Hr Hrn Frl dhr mevr",
    "Spanish and Portuguese": "Sr Sra Sres Srta Dra Dña Lic Ing Profa Exmo Exma Excmo",
    "Italian": "Sig dott avv",
    "Russian": "проф акад тов св",
}
TITLES = sorted(
    {
        spelling
        for titles in _BY_LANGUAGE.values()
        for title in titles.split()
        for spelling in (title, title.capitalize(), title.upper())
    }
)
_LONGEST = 8  # bytes, so that a title is one number
_KEYS = np.sort(np.array([title.encode() for title in TITLES], f"S{_LONGEST}").view(np.uint64))
_ENDINGS = np.zeros((256, 256), np.bool_)
_ENDINGS[tuple(zip(*(title.encode()[-2:] for title in TITLES), strict=True))] = True


@inlined
def ends_like_a_title(data: np.ndarray, end: int) -> bool:
    """By the two bytes before `end`."""
    return _ENDINGS[data[end - 2], data[end - 1]]


@inlined
def is_title(data: np.ndarray, start: int, size: int) -> bool:
    found = False
    if size <= _LONGEST:
        key = eight_bytes(data, start) & ~np.uint64(0) >> np.uint64(64 - 8 * size)
        for title in _KEYS:  # without a jump, so that many are compared at once
            found |= title == key
    return found
