import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lnre_spark.text.tables.blocks import from_blocks, to_block
from lnre_spark.text.tables.grams import Grams
from lnre_spark.text.tables.markers import MARKERS

WORDS = pa.array([*MARKERS, "x", "y z", "long " * 30], pa.large_string())
WHOLE = st.sampled_from([0, 1, 1, 2, 254, 255, 256, -1, 2**40])
REAL = st.sampled_from([0.0, 1.0, 0.5, 255.0, 1e-300])


@given(st.lists(st.lists(st.tuples(st.integers(0, 5), WHOLE, REAL), max_size=150), min_size=1))
def test_blocks_read_back_exactly(tables):
    def block(rows):
        ids, whole, real = ([row[column] for row in rows] for column in range(3))
        values = {"whole": np.array(whole, np.int64), "real": np.array(real, float)}
        return to_block(Grams(WORDS, np.array(ids, np.int32)[:, None], values))

    table = from_blocks({"table": [block(rows) for rows in tables]})["table"]
    found = zip(table.names(False).to_pylist(), table["whole"], table["real"], strict=True)
    assert list(found) == [(WORDS[i].as_py(), *values) for rows in tables for i, *values in rows]
    assert table.words[:3].to_pylist() == list(MARKERS)


def test_f21_sums_pass_32_bits():
    half = Grams(WORDS, np.array([[3, 4]], np.int32), {"tf": np.array([2 * 10**9], np.int32)})
    table, _ = from_blocks({"table": [to_block(half)] * 2})["table"].summed()
    assert table["tf"].tolist() == [4 * 10**9]


@pytest.mark.parametrize("words", [1, 2, 3, 255, 256, 257, 70_000])
@pytest.mark.parametrize("order", [1, 3])
def test_ids_of_any_width_read_back_beside_values_of_other_types(words, order):
    random = np.random.default_rng(words)
    spelt = np.array([f"w{number}" for number in range(words)])
    tables = []
    for rows, kind in ((2 * words + 1, np.int32), (0, np.int32), (words + 1, np.int64)):
        ids = random.permutation(rows * order).reshape(rows, order) % words
        values = {"row": random.integers(10**6, size=rows).astype(kind), "odd": ids[:, 0] % 2 == 1}
        tables.append(Grams(pa.array(spelt).cast(pa.large_string()), ids.astype(np.int32), values))

    read = from_blocks({"table": list(map(to_block, tables))})["table"]
    expected = [" ".join(spelt[row]) for table in tables for row in table.ids]
    assert read.names(False).to_pylist() == expected
    for name in ("row", "odd"):
        assert np.array_equal(read[name], np.concatenate([table[name] for table in tables]))


def test_long_words_are_compressed():
    names = pa.array([f"{number} of a source with a long name" for number in range(1000)])
    assert len(to_block(Grams.of_words(names))) < names.nbytes / 5
