import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from lnre_spark.store import slice_counts
from lnre_spark.store.parts import STORED, _by_stored_row
from lnre_spark.store.slice_counts import LABELS, TOTAL_NAMES, SliceCounts, decoded
from lnre_spark.text.tables.grams import BITS, Grams


@given(st.lists(st.integers(1, 4), max_size=6), st.integers(1, 5))
def test_slices_find_their_counts_wherever_batches_end(lengths, batch_rows):
    counts = [None if place else b"x" for length in lengths for place in range(length)]
    stored = pa.StructArray.from_arrays([pa.array(counts, pa.binary())], ["counts"])
    batches = pa.table({STORED: stored}).to_batches(batch_rows)
    rows = list(_by_stored_row(iter(batches)))
    assert [sum(map(len, each)) for each in rows] == lengths
    assert all(each[0][STORED][0]["counts"].as_py() == b"x" for each in rows)


def test_counts_of_every_width_survive_a_part():
    for largest in (1, 255, 256, 65_535, 65_536, 2**31, 2**32, 2**40):
        spelt = [f"é{number}" for number in range(min(largest, 70_000) + 1)]
        tf = np.linspace(1, largest, len(spelt)).astype(np.int64)
        values = {"tf": tf, "df": tf // 2, BITS: tf.astype(np.uint8)}
        counts = SliceCounts(
            pa.RecordBatch.from_pylist([{"unit": 1}], LABELS),
            dict.fromkeys(TOTAL_NAMES, np.ones(1, np.int64)),
            np.array([len(tf)]),
            Grams.of_words(pa.array(spelt), **values),
        )
        found = decoded(next(counts.as_rows())["counts"][0].as_buffer())
        assert found.names(escaped=False).to_pylist() == spelt
        assert all(found[name].tolist() == each.tolist() for name, each in values.items())


def slices_of(units, words, rows, documents):
    labels = pa.RecordBatch.from_pylist([{"unit": unit} for unit in units], LABELS)
    totals = dict.fromkeys(TOTAL_NAMES, np.zeros(len(units), np.int64))
    values = dict.fromkeys(("tf", "df", BITS), np.array([ord(word) for word in words], np.uint8))
    table = Grams.of_words(pa.array(list(words), pa.string()), **values)
    return SliceCounts(labels, totals | {"documents": np.array(documents)}, np.array(rows), table)


def test_slices_keep_their_words_when_joined_and_cut_into_rows(monkeypatch):
    monkeypatch.setattr(slice_counts, "DOCUMENTS_IN_A_ROW", 4)
    several = [
        slices_of([0], "ab", [2], [3]),
        slices_of([1], "", [0], [1]),
        slices_of([2, 3, 4], "cdbac", [1, 3, 1], [9, 1, 1]),
    ]
    found = []
    for row in SliceCounts.joined(several).as_rows():
        words = decoded(row["counts"][0].as_buffer())
        spelt = "".join(words.names(escaped=False).to_pylist())
        assert words["tf"].tolist() == list(map(ord, spelt))
        found.append(([each["unit"] for each in row["slices"][0].as_py()], spelt))
    assert found == [([0, 1], "ab"), ([2], "c"), ([3, 4], "dbac")]
