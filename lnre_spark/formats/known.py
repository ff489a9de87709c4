"""The formats of files that a corpus can have."""

from lnre_spark.formats import csv_rows, json_lines, parquet, plain_text

FORMATS = (
    parquet.FORMAT,
    json_lines.FORMAT,
    csv_rows.FORMAT,
    plain_text.FORMAT,
)
