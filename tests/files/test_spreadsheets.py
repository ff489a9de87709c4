import csv

import pandas as pd
import pyarrow as pa
import pytest

from lnre_spark.files.spreadsheets import write_csv


def test_text_never_becomes_a_formula(tmp_path):
    frame = pd.DataFrame({"=a": ["=1+1", "+x", "-x", "@x", "é,x"], "n": [-1, 2, 3, 4, 5]})
    write_csv(frame, tmp_path / "a.csv")
    lines = (tmp_path / "a.csv").read_text(encoding="utf-8").splitlines()
    assert lines == ["'=a,n", "'=1+1,-1", "'+x,2", "'-x,3", "'@x,4", '"é,x",5']


@pytest.mark.parametrize("kind", [object, "string", "category", pd.ArrowDtype(pa.string())])
def test_no_kind_of_column_and_no_line_break_lets_one_through(tmp_path, kind):
    words = pd.Series(["=a", "b\r=c", "d\n=e"], dtype=kind)
    write_csv(pd.DataFrame({"word": words}), tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file)) == [["word"], ["'=a"], ["b\n=c"], ["d\n=e"]]
