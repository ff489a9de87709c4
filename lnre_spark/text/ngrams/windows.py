"""Cut sentences into n-grams, and deal them into cells by the spelling of their last two words.

A cell is a run of a bucket. Buckets are ranges of one hash, so neighbours can be joined.
"""

import numpy as np

from lnre_spark.text.compiled import inlined, kernel, lean_kernel
from lnre_spark.text.ngrams.grams import RUNS
from lnre_spark.text.ngrams.markers import END_ID, START_ID

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_HALF, _ONE, _RUNS = np.uint64(32), np.uint64(1), np.uint64(RUNS)


@inlined
def _cell(before: np.uint32, last: np.uint32, buckets: int) -> np.uint64:
    mixed = (np.uint64(before) << _HALF | np.uint64(last)) * _MIXER >> _HALF
    return (mixed * np.uint64(buckets) >> _HALF) * _RUNS + mixed % _RUNS


@kernel
def cells_of(hashes: np.ndarray, ids: np.ndarray, last: int, buckets: int) -> np.ndarray:
    """The cell of each row, by its word in column `last` and the one before, if any."""
    cells = np.empty(len(ids), np.int32)
    one, other = np.uint64(max(last - 1, 0)), np.uint64(last)
    for row in range(len(ids)):
        words = np.uint32(ids[row, one]), np.uint32(ids[row, other])
        cells[row] = _cell(hashes[words[0]], hashes[words[1]], buckets)
    return cells


def deal_windows(
    ids: np.ndarray,
    sentences: np.ndarray,
    documents: np.ndarray,
    hashes: np.ndarray,
    padded: bool,
    order: int,
    buckets: int,
) -> tuple[np.ndarray, np.ndarray]:
    """A row per n-gram, with its words and then its document; and where each cell starts.

    With `padded`, start markers fill the window before a sentence, and an end marker follows it.
    """
    # numpy asks for huge pages, which numba's own arrays would not get.
    cells = np.empty(len(ids) + len(sentences), np.uint32)
    sizes = np.zeros(buckets * RUNS + 1, np.int64)
    _choose_cells(ids, sentences, hashes, padded, order, cells, sizes[1:])
    starts = np.cumsum(sizes)
    windows = np.empty((starts[-1], order + 1), np.int32)
    _fill(ids, sentences, documents, padded, tuple(range(order)), cells, starts.copy(), windows)
    return windows, starts


@lean_kernel
def _choose_cells(
    ids: np.ndarray,
    sentences: np.ndarray,
    hashes: np.ndarray,
    padded: bool,
    order: int,
    cells: np.ndarray,
    sizes: np.ndarray,
) -> None:
    count, buckets = np.uint64(0), len(sizes) // RUNS
    for sentence in range(len(sentences) - 1):
        start, end = sentences[sentence], sentences[sentence + 1]
        first = start if padded else min(start + order - 1, end)
        before = hashes[_word(ids, first - 1, start, end)]
        for position in range(first, end + padded):
            last = hashes[np.uint32(_word(ids, position, start, end))]
            cell = cells[count] = _cell(before if order > 1 else last, last, buckets)
            sizes[cell] += 1
            count, before = count + _ONE, last


@lean_kernel
def _fill(
    ids: np.ndarray,
    sentences: np.ndarray,
    documents: np.ndarray,
    padded: bool,
    columns: tuple[int, ...],
    cells: np.ndarray,
    places: np.ndarray,
    windows: np.ndarray,
) -> None:
    order, count, document = len(columns), np.uint64(0), np.uint64(0)
    for sentence in range(len(sentences) - 1):
        start, end = sentences[sentence], sentences[sentence + 1]
        for position in range(start if padded else start + order - 1, end + padded):
            while documents[document + _ONE] <= min(position, end - 1):
                document += _ONE
            place = np.uint64(places[cells[count]])
            places[cells[count]] += 1
            count += _ONE
            first = position - order + 1
            if first >= start and position < end:
                for column in range(order):
                    windows[place, column] = ids[np.uint64(first + column)]
            else:
                for column in range(order):
                    windows[place, column] = _word(ids, first + column, start, end)
            windows[place, order] = document


@inlined
def _word(ids: np.ndarray, position: int, start: int, end: int) -> int:
    return START_ID if position < start else END_ID if position == end else ids[np.uint64(position)]


@kernel
def tally(rows: np.ndarray, owners: np.ndarray, counted: np.ndarray, size: int) -> np.ndarray:
    """For each of `size` rows: its tokens, its documents, the last of those, and other tokens.

    Tokens come in the order of their documents. Other tokens are in documents not `counted`.
    """
    totals = np.zeros((4, size), np.int32)
    tokens, documents, latest, others = totals[0], totals[1], totals[2], totals[3]
    for token in range(len(rows)):
        row, document = np.uint32(rows[token]), owners[token]
        if counted[np.uint32(document)]:
            documents[row] += (latest[row] != document) | (tokens[row] == 0)
            tokens[row] += 1
            latest[row] = document
        else:
            others[row] += 1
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
