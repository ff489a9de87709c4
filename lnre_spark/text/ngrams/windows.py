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
def buckets_of(hashes: np.ndarray, ids: np.ndarray, last: int, buckets: int) -> np.ndarray:
    """The bucket of each row, by its word in column `last` and the one before, if any."""
    result = np.empty(len(ids), np.int32)
    before = max(last - 1, 0)
    for row in range(len(ids)):
        result[row] = _bucket(hashes, ids[row, before], ids[row, last], buckets)
    return result


@kernel
def deal_windows(
    ids: np.ndarray,
    sentences: np.ndarray,
    documents: np.ndarray,
    hashes: np.ndarray,
    padded: bool,
    lags: tuple[int, ...],
    buckets: int,
) -> tuple[np.ndarray, np.ndarray]:
    """A row per n-gram, with its words and then its document; and where each bucket starts.

    `lags` are the words' distances from the last one. With `padded`, start markers fill the window
    before a sentence, and an end marker follows it.
    """
    order, skipped = len(lags), 0 if padded else len(lags) - 1
    chosen, count = np.empty(len(ids) + len(sentences), np.uint32), 0
    starts = np.zeros(buckets + 1, np.int64)
    for sentence in range(len(sentences) - 1):
        start, end = sentences[sentence], sentences[sentence + 1]
        for position in range(start + skipped, end + padded):
            last = _word(ids, position, start, end)
            before = _word(ids, position - 1, start, end) if order > 1 else last
            bucket = chosen[np.uint64(count)] = _bucket(hashes, before, last, buckets)
            starts[bucket + np.uint64(1)] += 1
            count += 1
    for bucket in range(buckets):
        starts[bucket + 1] += starts[bucket]

    windows, places = np.empty((count, order + 1), np.int32), starts.copy()
    count = document = 0
    for sentence in range(len(sentences) - 1):
        start, end = sentences[sentence], sentences[sentence + 1]
        for position in range(start + skipped, end + padded):
            while documents[np.uint64(document + 1)] <= min(position, end - 1):
                document += 1
            bucket = chosen[np.uint64(count)]
            place = np.uint64(places[bucket])
            places[bucket] += 1
            count += 1
            for column in range(order):
                windows[place, column] = _word(ids, position - order + 1 + column, start, end)
            windows[place, order] = document
    return windows, starts


@inlined
def _word(ids: np.ndarray, position: int, start: int, end: int) -> int:
    return START_ID if position < start else END_ID if position == end else ids[np.uint64(position)]


@kernel
def tally(rows: np.ndarray, owners: np.ndarray, counted: np.ndarray, size: int) -> np.ndarray:
    """For each of `size` rows: its tokens, its documents, the last of those, and other tokens.

    Tokens come in the order of their documents. Other tokens are in documents not `counted`.
    """
    totals = np.zeros((size, 4), np.int32)
    for token in range(len(rows)):
        row, document = np.uint32(rows[token]), owners[token]
        if counted[np.uint32(document)]:
            totals[row, 1] += (totals[row, 2] != document) | (totals[row, 0] == 0)
            totals[row, 0] += 1
            totals[row, 2] = document
        else:
            totals[row, 3] += 1
    return totals


@kernel
def share_documents(
    rows: np.ndarray, owners: np.ndarray, counted: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """Count a document once for each group of rows, for the first of them that it holds."""
    shares, latest = np.zeros(len(groups), np.int32), np.full(len(groups), -1, np.int32)
    for token in range(len(rows)):
        row, document = np.uint32(rows[token]), owners[token]
        group = np.uint32(groups[row])
        shares[row] += (latest[group] != document) & counted[np.uint32(document)]
        latest[group] = document
    return shares
