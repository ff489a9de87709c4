import argparse

from lnre_spark.cli.held_out import add_test_options
from lnre_spark.cli.values import count, items

SUMMARY = "Count words or n-grams by period, source or any column."


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--by",
        type=items,
        metavar="SLICES",
        help="day, week, month, year, month_of_year, source or any columns, such as month,source",
    )
    add("--half-life", metavar="TIME", help="add counts weighted by recency, such as 1y or 90d")
    add("--order", type=count, metavar="N", help="count n-grams of N words (default: 1)")
    add("--vocab", metavar="FILE", help="add the OOV curve of this ranked list on the test text")
    add_test_options(parser)
