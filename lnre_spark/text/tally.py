"""What a row of counts stands for. A row without a word carries its number in `tf`."""

from enum import IntEnum


class Tally(IntEnum):
    WORD = 0
    DOCUMENTS = 1
    EMPTY_DOCUMENTS = 2
    DROPPED_TOKENS = 3  # right in total only: they are not kept apart by slice
    UNSPLIT_EXCESS = 4  # above zero where most of the text needs a dictionary to be split
