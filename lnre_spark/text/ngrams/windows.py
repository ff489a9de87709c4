"""Cut sentences into n-grams, and deal them into cells by the spelling of their last two words.

A cell is a run of a bucket. Buckets are ranges of one hash, so neighbours can be joined.
"""

from collections.abc import Iterator

import numpy as np

from lnre_spark.text.chunks import bytes_equal, first_bits
from lnre_spark.text.compiled import inlined, kernel, lean_kernel
from lnre_spark.text.intrinsics import PADDING, lowest_bit
from lnre_spark.text.ngrams.grams import RUNS, bucket_runs
from lnre_spark.text.ngrams.markers import END_ID, RESERVED, START_ID, UNKNOWN_ID

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_HALF, _ONE, _RUNS = np.uint64(32), np.uint64(1), np.uint64(RUNS)
_PASSES = 4
_RESERVED_IDS = len(RESERVED)  # they come first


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
    order: int,
    buckets: int,
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Each bucket, a row for each of its n-grams (the words, then the document), and their runs.

    The rows take four times the text's memory, so each of several passes overwrites the last.
    """
    # numpy asks for huge pages, which numba's own arrays would not get.
    cells = np.empty(len(ids), np.min_scalar_type(max(buckets * RUNS, 1 << 8)))
    passes = np.full(len(ids) + PADDING, _PASSES, np.uint8)
    sizes = np.zeros(buckets * RUNS + 1, np.int64)
    pass_of = (np.arange(buckets) * _PASSES // buckets).astype(np.uint8)
    _choose_cells(ids, sentences, hashes, order, pass_of, cells, passes, sizes[1:])
    starts = np.cumsum(sizes)
    firsts = starts[RUNS * np.searchsorted(pass_of, range(_PASSES + 1))]
    windows, filled = np.empty((np.diff(firsts).max(), order + 1), np.int32), None
    for bucket, edges in bucket_runs(starts):
        turn = int(pass_of[bucket])
        if turn != filled:
            places, filled = starts - firsts[turn], turn
            _fill(ids, documents, tuple(range(order)), cells, passes, turn, places, windows)
        yield bucket, windows[edges[0] - firsts[turn] : edges[-1] - firsts[turn]], edges


@lean_kernel
def _choose_cells(
    ids: np.ndarray,
    sentences: np.ndarray,
    hashes: np.ndarray,
    order: int,
    pass_of: np.ndarray,
    cells: np.ndarray,
    passes: np.ndarray,
    sizes: np.ndarray,
) -> None:
    """For each position at which an n-gram ends."""
    back = np.uint64(order > 1)
    for sentence in range(len(sentences) - 1):
        first, end = sentences[sentence] + order - 1, sentences[sentence + 1]
        for position in range(np.uint64(first), np.uint64(end)):
            before, last = np.uint32(ids[position - back]), np.uint32(ids[position])
            cell = cells[position] = _cell(hashes[before], hashes[last], len(pass_of))
            passes[position] = pass_of[cell // _RUNS]
            sizes[cell] += 1


@lean_kernel
def _fill(
    ids: np.ndarray,
    documents: np.ndarray,
    columns: tuple[int, ...],
    cells: np.ndarray,
    passes: np.ndarray,
    turn: int,
    places: np.ndarray,
    windows: np.ndarray,
) -> None:
    order = len(columns)
    for document in range(len(documents) - 1):
        end = documents[document + 1]
        for block in range(documents[document], end, 64):
            due = bytes_equal(passes, block, turn) & first_bits(end - block)
            while due:
                position = block + lowest_bit(due)
                due &= due - _ONE
                cell = cells[np.uint64(position)]
                place = np.uint64(places[cell])
                places[cell] += 1
                for column in range(order):
                    windows[place, column] = ids[np.uint64(position - order + 1 + column)]
                windows[place, order] = document


@lean_kernel
def pad_sentences(ids: np.ndarray, sentences: np.ndarray, order: int, padded: np.ndarray) -> None:
    """Start markers fill a window before each sentence, and an end marker follows it."""
    end = np.uint64(0)
    for sentence in range(len(sentences) - 1):
        for _ in range(order - 1):
            padded[end], end = START_ID, end + _ONE
        for position in range(np.uint64(sentences[sentence]), np.uint64(sentences[sentence + 1])):
            padded[end] = UNKNOWN_ID if ids[position] < _RESERVED_IDS else ids[position]
            end += _ONE
        padded[end], end = END_ID, end + _ONE


@kernel
def witnesses_of(
    ids: np.ndarray, documents: np.ndarray, hashes: np.ndarray, bits: int
) -> np.ndarray:
    """Some bits of a hash of each document's words."""
    witnesses = np.empty(len(documents) - 1, np.int32)
    for document in range(len(witnesses)):
        total = np.uint64(0)
        for position in range(np.uint64(documents[document]), np.uint64(documents[document + 1])):
            word = np.uint32(ids[position])
            total += np.uint64(hashes[word]) * np.uint64(word >= _RESERVED_IDS)
        witnesses[document] = total * _MIXER >> _HALF & np.uint64((1 << bits) - 1)
    return witnesses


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
