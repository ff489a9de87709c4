import pytest

from lnre_spark.engine import installed, ports
from lnre_spark.errors import InputError, command_line

LOCAL = {"pysail": installed.SAIL, "pyspark-client": installed.CLIENT, "grpcio": "1"}
SPARK = {"pyspark": "4.3.0"}
EITHER = {"pysail": installed.SAIL, "pyspark": installed.CLIENT, "grpcio": "1"}


@pytest.mark.parametrize(
    ("packages", "closes", "wanted", "expected"),
    [
        (LOCAL, True, None, "sail"),
        (SPARK, True, None, "spark"),
        ({}, True, None, "spark"),  # pyspark from SPARK_HOME
        (EITHER, True, None, "sail"),
        (EITHER, True, "spark", "spark"),
        (EITHER, False, None, "spark"),
        (EITHER | SPARK, True, None, "spark"),
        (EITHER, False, "sail", "cannot be closed.*run again with --engine spark"),
        (LOCAL, False, None, "cannot be closed.*pip install pyspark"),
        (LOCAL, True, "spark", "not installed.*uninstall -y pyspark-client &&"),
        (SPARK, True, "sail", "Sail needs.*uninstall -y pyspark &&"),
        (LOCAL | {"pyspark-client": "4.3.0"}, True, None, "Sail needs.*pyspark-client=="),
        (LOCAL | SPARK, True, None, "both installed.*uninstall -y pyspark pyspark-client"),
        (LOCAL, True, "duckdb", "unknown; use sail or spark"),
    ],
)
def test_the_choice_of_an_engine(monkeypatch, packages, closes, wanted, expected):
    monkeypatch.setattr(installed, "_version", lambda name: packages.get(name, ""))
    monkeypatch.setattr(ports, "can_be_closed", lambda: closes)
    if expected in installed.ENGINES:
        assert installed.chosen_engine(wanted) == expected
    else:
        with command_line(), pytest.raises(InputError, match=expected):
            installed.chosen_engine(wanted)
