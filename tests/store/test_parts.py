import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from lnre_spark.store import slice_counts
from lnre_spark.store.counting import one_unit_each
from lnre_spark.store.parts import STORED, _by_stored_row
from lnre_spark.store.slice_counts import LABELS, TOTAL_NAMES, SliceCounts, decoded
from lnre_spark.text.tables.grams import BITS, Grams


@given(st.lists(st.integers(-2, 2)))
def test_batches_are_cut_by_unit(units):
    batch = pa.record_batch(
        [pa.array(units, pa.int64()), pa.array(range(len(units)))], ["unit", "row"]
    )
    pieces = [piece.to_pydict() for piece in one_unit_each([batch])]
    assert [set(piece["unit"]) for piece in pieces] == [{each} for each in sorted(set(units))]
    assert sorted(row for piece in pieces for row in piece["row"]) == list(range(len(units)))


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
        found = decoded(counts.as_row()["counts"][0].as_buffer())
        assert found.names(escaped=False).to_pylist() == spelt
        assert all(found[name].tolist() == each.tolist() for name, each in values.items())


def test_a_row_holds_few_documents_and_the_pieces_hold_all(monkeypatch):
    monkeypatch.setattr(slice_counts, "DOCUMENTS_IN_A_ROW", 4)
    rows, documents = np.array([2, 0, 1, 3, 1]), np.array([3, 1, 9, 1, 1])
    totals = {"documents": documents, "empty_documents": np.zeros(5, int)}
    words = Grams.of_words(pa.array(list("abcdefg")), tf=np.arange(7))
    whole = SliceCounts(pa.record_batch([np.arange(5)], ["unit"]), totals, rows, words)
    pieces = [
        (each.labels["unit"].to_pylist(), "".join(each.words.names(False).to_pylist()))
        for each in whole.in_pieces()
    ]
    assert pieces == [([0, 1], "ab"), ([2], "c"), ([3, 4], "defg")]
