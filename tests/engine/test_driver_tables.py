import datetime

import pyarrow as pa

from lnre_spark.engine.frames import from_driver, to_driver

TABLE = pa.table(
    {
        "word": ["naïve", None],
        "tf": [2**62 + 1, None],
        "block": [b"\x00\xff" * 1000, b""],
        "day": [datetime.date(2024, 2, 29), None],
        "counts": [[1, 2], []],
    }
)


def test_a_table_comes_back_from_spark_as_it_went(spark):
    frame = from_driver(spark, TABLE)
    assert to_driver(frame).to_pydict() == TABLE.to_pydict()
    for empty in (frame.where("tf < 0"), from_driver(spark, TABLE.slice(0, 0))):
        found = to_driver(empty)
        assert (len(found), found.column_names) == (0, TABLE.column_names)
        assert found["block"].type == pa.binary()
