import datetime

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lnre_spark import Corpus, InputError
from lnre_spark.corpus.sizes import NO_DAY, sizes_of
from lnre_spark.corpus.split import choose_split, drawn_buckets, newest_day, parse_date


@given(st.lists(st.integers(1, 400), min_size=1, max_size=30))
def test_the_newest_five_percent_starts_at_a_whole_day(tokens):
    sizes = pd.DataFrame({"day": [NO_DAY, *range(len(tokens))], "tokens": [10_000, *tokens]})
    day = max(day for day in range(len(tokens)) if 20 * sum(tokens[day:]) >= sum(tokens))
    assert newest_day(sizes) == (day or None)


@pytest.mark.parametrize(
    ("buckets", "drawn"), [(range(100), 5), ([40, 70], 41), ([3], 0), ([3, 3, 3], 0)]
)
def test_drawn_buckets_hold_five_percent_but_never_all(buckets, drawn):
    assert drawn_buckets(pd.DataFrame({"bucket": buckets, "documents": 1})) == drawn


@pytest.mark.parametrize("value", ["2024", 2024, "2024-1", " 2024/01/01", pd.Timestamp("2024")])
def test_spellings_of_a_date(value):
    assert parse_date(value) == datetime.date(2024, 1, 1)


@pytest.mark.parametrize("value", ["01/02/2024", "2024-02-30", "yesterday"])
def test_other_dates_are_refused(value):
    with pytest.raises(InputError, match="year-month-day"):
        parse_date(value)


def test_each_document_is_on_one_side(spark):
    rows = [("a " * 30, "2020-01-01"), ("b b", "2021-01-01"), ("c", "2022-01-01"), ("d", None)]
    corpus = Corpus(spark.createDataFrame([*rows, ("", "2023-01-01")], "text string, date string"))
    sizes = sizes_of(corpus)
    assert (sizes["tokens"].sum(), sizes["documents"].sum()) == (34, 4)

    split = choose_split(corpus, sizes=sizes)
    assert {row.text for row in split.training_documents().collect()} == {"a " * 30, "d"}
    assert {row.text for row in split.test_documents().collect()} == {"b b", "c", ""}
    for date, empty in (("2022-01-02", "test"), ("2020", "training")):
        with pytest.raises(InputError, match=f"no {empty} text.*2020-01-01, up to 2022-01-01"):
            choose_split(corpus, test_from=date, sizes=sizes)
    with pytest.raises(InputError, match="one of them"):
        choose_split(corpus, corpus, "2021")
