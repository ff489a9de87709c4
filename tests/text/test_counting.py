from collections import Counter

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from lnre_spark.text.counting import count_words
from lnre_spark.text.tally import Tally
from lnre_spark.text.tokenizer import Tokenizer
from tests import plain

rows = st.lists(
    st.tuples(st.none() | st.text("abc1 ", max_size=20), st.sampled_from(["x", "y", None])),
    max_size=12,
)


def count(rows, batch_rows=100, **options):
    columns = {
        "text": pa.array([text for text, _ in rows], pa.string()),
        "document_hash": pa.array(range(len(rows)), pa.int64()),
        "group": pa.array([group for _, group in rows], pa.string()),
    }
    batches = count_words(pa.table(columns).to_batches(batch_rows), Tokenizer(), **options)
    return [row for batch in batches for row in batch.to_pylist()]


@given(rows, st.integers(1, 12), st.sampled_from([0, 1 << 30]))
def test_counts_by_slice_add_up_however_often_they_are_flushed(rows, batch_rows, bound):
    counted = count(rows, batch_rows, by=["group"], memory_bound=bound)
    for group in ("x", "y", None):
        documents = [plain.words(text or "") for text, each in rows if each == group]
        tf, df = Counter(), Counter()
        for row in (row for row in counted if row["group"] == group):
            tf[row["word"] or Tally(row["tally"])] += row["tf"]
            df[row["word"]] += row["df"]
            assert row["word"] is None or row["word"] in plain.words(rows[row["witness"]][0])
        assert {word: (tf[word], df[word]) for word in df if word} == plain.counts(documents)
        assert tf[Tally.DOCUMENTS] == sum(map(bool, documents))
        assert tf[Tally.EMPTY_DOCUMENTS] == documents.count([])


def test_counts_set_aside_are_combined_on_the_way():
    text = " ".join(f"w{number}" for number in range(1000))
    counted = count([(text, "xy"[number % 2]) for number in range(700)], by=["group"])
    assert Counter((r["tf"], r["df"]) for r in counted if r["word"]) == {(350, 350): 2000}


def test_passages_count_as_documents():
    counted = count([("a a a b a a", "x"), ("a", "x")], passage_tokens=2)
    assert {r["word"]: (r["tf"], r["df"]) for r in counted if r["word"]} == {
        "a": (6, 4),
        "b": (1, 1),
    }
