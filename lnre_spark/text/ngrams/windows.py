"""Cut sentences into windows of n words, deal those into partitions, and count them."""

from collections.abc import Iterator

import numpy as np

from lnre_spark.text.chunks import bytes_equal, first_bits
from lnre_spark.text.compiled import kernel, lean_kernel
from lnre_spark.text.intrinsics import PADDING, lowest_bit
from lnre_spark.text.ngrams.dealing import mixed_in, run_of
from lnre_spark.text.ngrams.grams import Key, partition_runs, runs_in_each
from lnre_spark.text.ngrams.markers import END_ID, RESERVED, START_ID, UNKNOWN_ID

_ONE = np.uint64(1)
_PASSES = 4
_RESERVED_IDS = len(RESERVED)  # they come first


def deal_windows(
    ids: np.ndarray,
    sentences: np.ndarray,
    documents: np.ndarray,
    hashes: np.ndarray,
    key: Key,
    partitions: int,
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Each partition, a row for each of its windows (the words, then the document), and its runs.

    A window ends with its `key`. The rows take four times the text's memory, so each of several
    passes overwrites the last.
    """
    order, each = key.last, runs_in_each(partitions)
    # numpy asks for huge pages, which numba's own arrays would not get.
    runs = np.empty(len(ids), np.uint16)
    passes = np.full(len(ids) + PADDING, _PASSES, np.uint8)
    sizes = np.zeros(partitions * each + 1, np.int64)
    pass_of = np.repeat(np.arange(partitions) * _PASSES // partitions, each).astype(np.uint8)
    places = tuple(range(key.last - key.first))
    _choose_runs(ids, sentences, hashes, order, places, each, pass_of, runs, passes, sizes[1:])
    starts = np.cumsum(sizes)
    firsts = starts[np.searchsorted(pass_of, range(_PASSES + 1))]
    windows, filled = np.empty((np.diff(firsts).max(), order + 1), np.int32), None
    for partition, edges in partition_runs(starts, each):
        turn = int(pass_of[partition * each])
        if turn != filled:
            free, filled = starts - firsts[turn], turn
            _fill(ids, documents, tuple(range(order)), runs, passes, turn, free, windows)
        yield partition, windows[edges[0] - firsts[turn] : edges[-1] - firsts[turn]], edges


@lean_kernel
def _choose_runs(
    ids: np.ndarray,
    sentences: np.ndarray,
    hashes: np.ndarray,
    order: int,
    places: tuple[int, ...],
    each: int,
    pass_of: np.ndarray,
    runs: np.ndarray,
    passes: np.ndarray,
    sizes: np.ndarray,
) -> None:
    """For each position at which a window ends."""
    partitions = len(pass_of) // each
    for sentence in range(len(sentences) - 1):
        first, end = sentences[sentence] + order - 1, sentences[sentence + 1]
        for position in range(np.uint64(first), np.uint64(end)):
            state = np.uint64(0)
            for place in range(len(places)):
                word = ids[position - np.uint64(len(places) - 1 - place)]
                state = mixed_in(state, hashes[np.uint32(word)], place)
            run = runs[position] = run_of(state, partitions, each)
            passes[position] = pass_of[run]
            sizes[run] += 1


@lean_kernel
def _fill(
    ids: np.ndarray,
    documents: np.ndarray,
    columns: tuple[int, ...],
    runs: np.ndarray,
    passes: np.ndarray,
    turn: int,
    free: np.ndarray,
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
                run = runs[np.uint64(position)]
                place = np.uint64(free[run])
                free[run] += 1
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
def count_windows(
    rows: np.ndarray, owners: np.ndarray, is_training: np.ndarray, bits: np.ndarray, size: int
) -> np.ndarray:
    """For each of `size` rows: its tf, df and document bits in training, and its test tokens.

    Windows come in the order of their documents.
    """
    totals, latest = np.zeros((4, size), np.int32), np.full(size, -1, np.int32)
    tf, df, all_bits, test = totals[0], totals[1], totals[2], totals[3]
    for window in range(len(rows)):
        row, document = np.uint32(rows[window]), owners[window]
        if is_training[np.uint32(document)]:
            is_first = np.int32(latest[row] != document)
            tf[row] += 1
            df[row] += is_first
            all_bits[row] ^= bits[np.uint32(document)] & -is_first
            latest[row] = document
        else:
            test[row] += 1
    return totals


@kernel
def share_documents(
    rows: np.ndarray, owners: np.ndarray, is_training: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """Count a document once for each group of rows, for the first of them that it holds."""
    shares, latest = np.zeros(len(groups), np.int32), np.full(len(groups), -1, np.int32)
    for token in range(len(rows)):
        row, document = np.uint32(rows[token]), owners[token]
        group = np.uint32(groups[row])
        shares[row] += (latest[group] != document) & is_training[np.uint32(document)]
        latest[group] = document
    return shares
