"""Kernels on a partition's counts. A `Matrix` is a sparse one, kept row by row."""

import numpy as np

from lnre_spark.text.compiled import kernel

Matrix = tuple[np.ndarray, np.ndarray, np.ndarray]  # values, their columns, where each row starts

_SATURATED = 40  # from here on, 1 - exp(-uses) is 1 in floating point
_HYPHEN, _APOSTROPHE, _ZERO, _NINE = b"-'09"


@kernel
def add_up_parts(counts: Matrix, words: np.ndarray, parts: np.ndarray, count: int) -> Matrix:
    """The rows of `words`, with a column for each of `count` parts in place of their slices."""
    values, slices, starts = counts
    sums, own_parts = np.empty(len(values), np.float64), np.empty(len(values), np.int32)
    own_starts, places = np.zeros(len(words) + 1, np.int32), np.full(count, -1)
    end = 0
    for row, word in enumerate(words):
        first = end
        for entry in range(np.uint64(starts[word]), np.uint64(starts[word + 1])):
            part = parts[np.uint32(slices[entry])]
            if part < 0:
                continue
            if places[part] < first:
                places[part], own_parts[end], sums[end] = end, part, 0
                end += 1
            sums[places[part]] += values[entry]
        own_starts[row + 1] = end
    return sums[:end], own_parts[:end], own_starts


@kernel
def offer_words(
    counts: Matrix,
    listable: np.ndarray,
    weights: Matrix,
    first_word: int,
    floors: np.ndarray,
    lengths: np.ndarray,
    words: np.ndarray,
    scores: np.ndarray,
) -> int:
    """Append each word to the lists in which it scores above the floor, until one of them is full.

    `counts` are by word and part, and `weights` by part and list. Returns the next word to offer.
    """
    tf, parts, starts = counts
    factors, lists, list_starts = weights
    sums, scored = np.zeros(len(floors)), np.empty(len(floors) + 1, np.uint32)
    for word in range(first_word, len(listable)):
        if not listable[word]:
            continue
        count, is_full = np.uint64(0), False
        for entry in range(np.uint64(starts[word]), np.uint64(starts[word + 1])):
            part, tokens = np.uint32(parts[entry]), tf[entry]
            for place in range(np.uint64(list_starts[part]), np.uint64(list_starts[part + 1])):
                number = scored[count] = np.uint32(lists[place])
                count += np.uint64(sums[number] == 0)  # a jump here could not be predicted
                sums[number] += tokens * factors[place]
        for place in range(count):
            number = scored[place]
            if sums[number] > floors[number]:
                words[number, lengths[number]], scores[number, lengths[number]] = word, sums[number]
                lengths[number] += 1
                is_full |= lengths[number] == words.shape[1]
            sums[number] = 0
        if is_full:
            return word + 1
    return len(listable)


@kernel
def sum_up_pasts(
    tf: Matrix,
    df: np.ndarray,
    words: np.ndarray,
    periods: np.ndarray,
    sources: np.ndarray,
    weights: np.ndarray,
    recency: np.ndarray,
    eras: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For each of `words`: its amounts (see `Features`), and its first and last period.

    `df` lies as the values of `tf` do. `periods` and `sources` are by slice, and -1 for those to
    pass over. `weights`, with a column per half-life, `recency` and `eras` are by period.
    """
    tokens, slices, starts = tf
    half_lives, of_plain_uses = weights.shape[1], -np.expm1(-np.arange(_SATURATED + 1.0))
    amounts = np.zeros((len(words), 2 * half_lives + 6))
    spans = np.empty((len(words), 2), np.int32)
    in_period, in_source = np.zeros((len(recency), 2)), np.zeros((sources.max() + 1, 3))
    used = np.empty(len(in_source) + 1, np.uint32)
    for row, word in enumerate(words):
        first, last, count = len(recency), 0, np.uint64(0)
        for entry in range(np.uint64(starts[word]), np.uint64(starts[word + 1])):
            own = np.uint32(slices[entry])
            if periods[own] < 0:
                continue
            first, last = min(first, periods[own]), max(last, periods[own])
            when, source = np.uint32(periods[own]), np.uint32(sources[own])
            in_period[when, 0] += tokens[entry]
            in_period[when, 1] += df[entry]
            used[count] = source
            count += np.uint64(in_source[source, 0] == 0)
            in_source[source, 0] += tokens[entry]
            in_source[source, 1] += df[entry]
            in_source[source, 2] += df[entry] * recency[when]
        spans[row, 0], spans[row, 1] = first, last

        era, era_count, period_roots, recent_roots = -1, 0, 0.0, 0.0
        for period in range(np.uint64(first), np.uint64(last + 1)):
            if in_period[period, 0] == 0:
                continue
            for life in range(half_lives):
                amounts[row, life] += in_period[period, 0] * weights[period, life]
                amounts[row, half_lives + life] += in_period[period, 1] * weights[period, life]
            period_roots += np.sqrt(in_period[period, 0])
            recent_roots += np.sqrt(in_period[period, 0]) * recency[period]
            if eras[period] != era:
                era, era_count = eras[period], era_count + 1
            in_period[period, 0] = in_period[period, 1] = 0

        source_roots = plain_sources = recent_sources = 0.0
        for place in range(count):
            source = used[place]
            source_roots += np.sqrt(in_source[source, 0])
            plain_sources += of_plain_uses[int(min(in_source[source, 1], _SATURATED))]
            recent_sources += 1 - np.exp(-in_source[source, 2])
            in_source[source, 0] = in_source[source, 1] = in_source[source, 2] = 0

        rest = 2 * half_lives
        amounts[row, rest], amounts[row, rest + 1] = source_roots, period_roots
        amounts[row, rest + 2], amounts[row, rest + 3] = recent_roots, era_count
        amounts[row, rest + 4], amounts[row, rest + 5] = recent_sources, plain_sources
    return amounts, spans


@kernel
def forms_of(spellings: np.ndarray, offsets: np.ndarray, words: np.ndarray) -> np.ndarray:
    """For each of `words`: its characters, and 1 if it has a hyphen, an apostrophe, a digit."""
    forms = np.zeros((len(words), 4), np.int32)
    for row, word in enumerate(words):
        for place in range(np.uint64(offsets[word]), np.uint64(offsets[word + 1])):
            byte = spellings[place]
            if byte & 0xC0 != 0x80:  # it starts a character
                forms[row, 0] += 1
            if byte == _HYPHEN:
                forms[row, 1] = 1
            elif byte == _APOSTROPHE:
                forms[row, 2] = 1
            elif _ZERO <= byte <= _NINE:
                forms[row, 3] = 1
    return forms
