import numpy as np
import pyarrow as pa
import pytest

from lnre_spark.text.counting.lines import as_lines
from lnre_spark.text.tables.grams import Grams

WORDS = ["é" * 3, *("x" * length for length in range(1, 40)), "y" * 600_000]


@pytest.fixture(scope="module")
def table():
    ids = np.random.default_rng(0).integers(len(WORDS) - 1, size=(30_000, 3), dtype=np.int32)
    ids[7] = len(WORDS) - 1
    return Grams(Grams.of_words(pa.array(WORDS)).words, ids, {})


def written(table, before, after):
    return b"".join(piece.tobytes() for piece in as_lines(table, before, after)).decode()


def test_lines_equal_those_that_python_formats(table):
    names = [" ".join(WORDS[word] for word in row) for row in table.ids.tolist()]
    random = np.random.default_rng(1)
    first, second = random.integers(-(10 ** random.integers(9, size=(2, len(table)))), 2_000_000)
    rows = list(zip(first.tolist(), names, second.tolist(), strict=True))
    assert written(table, first, None) == "".join(f"{a / 1e6:.6f}\t{n}\n" for a, n, _ in rows)
    assert written(table, first, second) == "".join(
        f"{a / 1e6:.6f}\t{name}\t{b / 1e6:.6f}\n" for a, name, b in rows
    )
    assert written(table, None, second**2) == "".join(f"{n}\t{b**2}\n" for _, n, b in rows)
