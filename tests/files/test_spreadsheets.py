import pandas as pd

from lnre_spark.files.spreadsheets import write_csv


def test_text_never_becomes_a_formula(tmp_path):
    frame = pd.DataFrame({"=a": ["=1+1", "+x", "-x", "@x", "é,x"], "n": [-1, 2, 3, 4, 5]})
    write_csv(frame, tmp_path / "a.csv")
    lines = (tmp_path / "a.csv").read_text(encoding="utf-8").splitlines()
    assert lines == ["'=a,n", "'=1+1,-1", "'+x,2", "'-x,3", "'@x,4", '"é,x",5']
