"""Cut sentences into n-grams, and deal them into buckets by the spelling of their words."""

import numpy as np

from lnre_spark.text.compiled import inlined, kernel
from lnre_spark.text.ngrams.markers import END_ID, START_ID

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


@kernel
def hash_words(starts: np.ndarray, data: np.ndarray) -> np.ndarray:
    """A hash of each word's bytes, the same in every task. It only ever chooses a bucket."""
    hashes = np.empty(len(starts) - 1, np.uint32)
    for word in range(len(hashes)):
        mixed = _MIXER
        for position in range(starts[word], starts[word + 1]):
            mixed = (mixed ^ np.uint64(data[position])) * _MIXER
            mixed ^= mixed >> _HALF
        hashes[word] = mixed
    return hashes


@inlined
def _bucket(hashes: np.ndarray, before: int, last: int, buckets: int) -> np.uint64:
    pair = np.uint64(hashes[np.uint32(before)]) << _HALF | np.uint64(hashes[np.uint32(last)])
    return (pair * _MIXER >> _HALF) * np.uint64(buckets) >> _HALF


@kernel
def buckets_of(hashes: np.ndarray, ids: np.ndarray, buckets: int) -> np.ndarray:
    """The bucket of each row, by its last two words (or its only one)."""
    result = np.empty(len(ids), np.int32)
    before = max(ids.shape[1] - 2, 0)
    for row in range(len(ids)):
        result[row] = _bucket(hashes, ids[row, before], ids[row, -1], buckets)
    return result


@kernel
def deal_windows(
    ids: np.ndarray,
    sentences: np.ndarray,
    documents: np.ndarray,
    hashes: np.ndarray,
    padded: bool,
    places: np.ndarray,
    windows: np.ndarray,
    owners: np.ndarray,
) -> None:
    """Put each n-gram into `windows`, and its document into `owners`, at its bucket's place.

    `places` advance as they are used; where `windows` has no rows, that is all that happens.
    With `padded`, start markers fill the window before a sentence, and an end marker follows it.
    """
    order, document = windows.shape[1], 0
    for sentence in range(len(sentences) - 1):
        start, end = sentences[sentence], sentences[sentence + 1]
        for position in range(start if padded else start + order - 1, end + padded):
            last = ids[np.uint64(position)] if position < end else END_ID
            before = ids[np.uint64(position - 1)] if position > start else START_ID
            bucket = _bucket(hashes, before if order > 1 else last, last, len(places))
            place = np.uint64(places[bucket])
            places[bucket] += 1
            if len(windows):
                while documents[np.uint64(document + 1)] <= min(position, end - 1):
                    document += 1
                owners[place] = document
                for column in range(order - 1):
                    source = position - order + 1 + column
                    windows[place, column] = ids[np.uint64(source)] if source >= start else START_ID
                windows[place, np.uint64(order - 1)] = last


@kernel
def tally(
    rows: np.ndarray, owners: np.ndarray, counted: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """For each distinct row: its tokens, its group's documents, and the last of those.

    Tokens come in the order of their documents, and only those of `counted` documents count.
    A document counts once per group, for the first of the group's rows that it holds.
    """
    totals = np.zeros((len(groups), 3), np.int32)
    latest = np.full(len(groups), -1, np.int32)
    for token in range(len(rows)):
        row, document = np.uint32(rows[token]), owners[token]
        if counted[np.uint32(document)]:
            group = np.uint32(groups[row])
            totals[row, 0] += 1
            totals[row, 1] += latest[group] != document
            totals[row, 2] = latest[group] = document
    return totals
