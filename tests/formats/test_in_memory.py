from datetime import date

import pandas as pd
import pyarrow as pa
import pytest

from lnre_spark import Corpus, InputError
from lnre_spark.formats import in_memory, sources


@pytest.fixture(params=["as it is", "elsewhere"])
def corpus_of(request, spark, monkeypatch):
    monkeypatch.setattr(in_memory, "_PART_BYTES", 1)
    monkeypatch.setattr(in_memory, "_MESSAGE_BYTES", 1)
    if request.param == "elsewhere":
        monkeypatch.setattr(sources, "runs_on_this_machine", lambda _: False)
    return lambda table, **options: Corpus(sources.source_of(table, spark), **options)


def rows_of(corpus, *names):
    rows = corpus.documents(*names).select("text", *names).collect()
    return sorted(map(tuple, rows), key=repr)


def test_pandas_as_it_comes(corpus_of):
    days = pd.to_datetime(["2024-01-31 23:59:59.999999999", None, None]).tz_localize("Etc/GMT+2")
    columns = {
        "text": pd.Series(["a", float("nan"), "\ud83d"], days, object),
        "source": pd.Categorical(["s", None, "s"]),
        "mixed": [1, "x", None],
        "nothing": None,
        7: pd.to_timedelta([1, 2, 3]),
        "month": pd.period_range("2020-01", periods=3, freq="M"),
    }
    frame = pd.DataFrame(columns, index=days.rename("date"))
    assert rows_of(corpus_of(frame), "date", "source", "mixed", "nothing") == [
        ("?", None, "s", None, None),
        ("a", date(2024, 2, 1), "s", "1", None),
        (None, None, None, "x", None),
    ]


def test_polars_and_arrow(corpus_of):
    table = pa.table({"text": [["a", "b"], ["a"]], "year": pa.array([1999, 2000], pa.uint16())})
    expected = [(["a", "b"], date(1999, 1, 1)), (["a"], date(2000, 1, 1))]
    assert rows_of(corpus_of(table), "date") == expected
    assert rows_of(corpus_of(table.slice(0, 0)), "date") == []
    lazy = pytest.importorskip("polars").from_arrow(table).lazy()
    assert rows_of(corpus_of(lazy), "date") == expected


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (["a"], "of type list; give a Spark, pandas"),
        (pd.Series(["a"]), "of type pandas.Series"),
        (pd.DataFrame(), "no columns"),
        (pa.table({"text": ["a"], "Text": ["b"]}), "two columns called 'text'"),
    ],
)
def test_what_is_no_table_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        in_memory.as_arrow(table)
