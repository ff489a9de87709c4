import datetime
import decimal

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from lnre_spark.text.tables.slice_names import name_slices, slice_values

MOMENT = datetime.datetime(1969, 12, 31, 23, 59, 59, 999999, datetime.UTC)
COLUMNS = {
    pa.string(): st.text("%01F\x1f\0a", max_size=3),
    pa.int64(): st.sampled_from([0, -1, 2**62 + 1]),
    pa.float64(): st.sampled_from([0.1, 1 / 3, 1e300, float("inf")]),
    pa.bool_(): st.booleans(),
    pa.date32(): st.sampled_from([datetime.date(1, 1, 1), datetime.date(2024, 2, 29)]),
    pa.timestamp("us", "UTC"): st.just(MOMENT),
    pa.decimal128(5, 2): st.just(decimal.Decimal("-1.50")),
    pa.null(): st.none(),
}
SCHEMA = pa.schema([(str(kind), kind) for kind in COLUMNS])


@given(st.lists(st.tuples(*(st.none() | each for each in COLUMNS.values())), min_size=1))
def test_values_read_back_and_only_equal_ones_share_a_name(rows):
    table = pa.table(list(map(list, zip(*rows, strict=True))), schema=SCHEMA)
    names, numbers = name_slices(table, len(rows))
    assert len(set(names.to_pylist())) == len(names) == len(set(rows))
    assert pa.table(slice_values(names, SCHEMA), schema=SCHEMA).take(numbers) == table
