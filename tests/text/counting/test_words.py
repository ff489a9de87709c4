from collections import Counter

import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from lnre_spark.text.counting import words
from lnre_spark.text.counting.encoded import encoded_texts
from lnre_spark.text.counting.rules import Rules
from lnre_spark.text.tables.grams import BITS
from lnre_spark.text.tokenizer import Tokenizer
from tests import plain

ROWS = st.lists(
    st.tuples(st.none() | st.text("abc1 ", max_size=20), st.sampled_from(["x", "y"])), max_size=12
)


def count(rows, by=(), batch_rows=100, memory_bound=1 << 30, **rules):
    """`tf`, `df`, the documents' bits and the totals, each by name."""
    columns = {
        "text": pa.array([text for text, _ in rows], pa.string()),
        "document_hash": pa.array(range(len(rows)), pa.int64()),
        "group": pa.array([group for _, group in rows], pa.string()),
    }
    batches = pa.table(columns).to_batches(batch_rows)
    found = {name: Counter() for name in ("tf", "df", BITS, "documents", "empty_documents")}
    for text in encoded_texts(batches, Rules(Tokenizer(), 1, **rules), by, memory_bound):
        for table in (text.totals(), *(table for _, table in text.counts(3))):
            for name in found.keys() & table.values.keys():
                for key, value in zip(table.names(False).to_pylist(), table[name], strict=True):
                    found[name][key] += int(value)
    return found


@settings(max_examples=50)
@given(ROWS, st.integers(1, 12), st.sampled_from([0, 1 << 30]))
def test_counts_by_slice_add_up_however_often_they_are_flushed(rows, batch_rows, bound):
    found, truth = count(rows, ["group"], batch_rows, bound), {}
    for group in "xy":
        documents = [plain.words(text or "") for text, each in rows if each == group]
        truth |= {f"{word} {group}": pair for word, pair in plain.counts(documents).items()}
        assert found["documents"][group] == sum(map(bool, documents))
        assert found["empty_documents"][group] == documents.count([])
    assert {name: (tf, found["df"][name]) for name, tf in found["tf"].items()} == truth
    for name in (name for name, (_, df) in truth.items() if df == 1):
        text, group = rows[found[BITS][name]]
        assert name in [f"{word} {group}" for word in plain.words(text)]


def test_slices_that_fill_several_tables(monkeypatch):
    monkeypatch.setattr(words, "ROWS_AT_ONCE", 1500)
    text = " ".join(f"w{number}" for number in range(1000))
    found = count([(text, "uvxyz"[number % 5]) for number in range(700)], ["group"])
    assert Counter(found["tf"].values()) == Counter(found["df"].values()) == {140: 5000}


def test_passages_count_as_documents():
    found = count([("a a a b a a", "x"), ("a", "x")], passage_tokens=2)
    assert (found["tf"], found["df"]) == ({"a": 6, "b": 1}, {"a": 4, "b": 1})
