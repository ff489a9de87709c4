import re
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lnre_spark import Corpus, InputError
from lnre_spark.engine.failures import plain_errors


def dates(spark, values, kind="string", **options):
    frame = spark.createDataFrame([("a", value) for value in values], f"text string, date {kind}")
    with plain_errors():
        return [row.date for row in Corpus(frame, **options).documents().collect()]


def test_iso_text_is_read_in_utc(spark):
    expected = {
        "2024-01-31": date(2024, 1, 31),
        " 2024/1/5 ": date(2024, 1, 5),
        "2024-01-31 23:59:59": date(2024, 1, 31),
        "2024-01-31T23:30:00-02:00": date(2024, 2, 1),
        "2024-01-31T23:59:59.999999999Z": date(2024, 1, 31),
        "1816-03": date(1816, 3, 1),
        "1999": date(1999, 1, 1),
        "": None,
        None: None,
    }
    assert dates(spark, list(expected)) == list(expected.values())


def test_placeholders_are_undated(spark):
    never = ["9999-12-31", "9999-12-31T23:59:59-05:00", "2999-01-01", "2099-12-31", "infinity"]
    unknown = ["0001-01-01", "0001-01-01T00:00:00+01:00", "0000-00-00 00:00:00", "0", "9999"]
    real = ["1970", "1900-01-01", "0800"]  # also the years of real texts
    found = dates(spark, [*never, *unknown, *real])
    assert found == [None] * 10 + [date(1970, 1, 1), date(1900, 1, 1), date(800, 1, 1)]
    assert dates(spark, [date.max, date(2024, 1, 1)], "date") == [None, date(2024, 1, 1)]


def test_years_as_pandas_stores_them(spark):
    assert dates(spark, [1999.0, float("nan"), None], "double") == [date(1999, 1, 1), None, None]


@pytest.mark.parametrize(
    ("value", "pattern"),
    [
        ("01/02/2024", "d/M/yyyy"),
        ("2.1.2024", "%m.%d.%Y"),
        ("20240201", "%Y%m%d"),
        ("Wed Jan 31 23:15:00 -0100 2024", "%a %b %d %H:%M:%S %z %Y"),
        ("Thu, 01 Feb 2024 09:15:00 GMT", "%a, %d %b %Y %T %Z"),
        ("Thu Feb  1 09:15:00 2024", "EEE MMM d HH:mm:ss yyyy"),
        ("1 February 2024 (Thursday)", "d MMMM yyyy (EEEE)"),
    ],
)
def test_other_spellings_take_a_format(spark, value, pattern):
    assert dates(spark, [value], date_format=pattern) == [date(2024, 2, 1)]


def test_two_digit_years_are_not_put_in_the_future(spark):
    found = dates(spark, ["15/01/98", "15/01/05"], date_format="%d/%m/%y")
    assert found == [date(1998, 1, 15), date(2005, 1, 15)]


def test_year_month_and_day_columns_may_have_gaps(spark):
    rows = [("a", 2024.0, 2.0, "3"), ("a", 2024.0, None, "3"), ("a", float("nan"), 2.0, "")]
    frame = spark.createDataFrame(rows, "text string, year double, month double, day string")
    found = [row.date for row in Corpus(frame).documents().collect()]
    assert found == [date(2024, 2, 3), date(2024, 1, 1), None]


@pytest.mark.parametrize("value", ["01/02/2024", "2024-02-30"])
def test_dates_are_never_guessed(spark, value):
    with pytest.raises(InputError, match=f"^cannot read the date '{value}'; .*M/d/yyyy$"):
        dates(spark, [value])


@pytest.mark.parametrize("value", ["45322", "1706745599", "1706745599000"])
def test_a_count_of_days_or_seconds_gets_advice_that_works(spark, value):
    with pytest.raises(InputError) as caught:
        dates(spark, [value])
    advice = re.search("date=.(.*).$", str(caught.value))[1].replace("COLUMN", "date")
    assert dates(spark, [value], date=advice) == [date(2024, 1, 31)]


def test_a_job_that_needs_no_dates_ignores_bad_ones(spark, tmp_path):
    pq.write_table(pa.table({"text": ["a"], "date": ["soon"]}), tmp_path / "a.parquet")
    assert Corpus.read(spark, tmp_path).spectra().token.N == 1
