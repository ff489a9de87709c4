import argparse

from lnre_spark.cli.held_out import add_test_options
from lnre_spark.cli.values import count

SUMMARY = "Find out which data is worth having: OOV rates by season, amount, recency and source."


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--size", type=count, metavar="K", help="the size of the lists (default: to suit the text)")
    add("--vocab", metavar="FILE", help="also score this word list, best word first")
    add_test_options(parser)
