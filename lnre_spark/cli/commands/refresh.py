import argparse

from lnre_spark.cli.commands import profile
from lnre_spark.cli.values import count

SUMMARY = "Bring a store of counts up to date with a corpus, and report what changed."
REQUIRED = ("store",)


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--store", metavar="DIR", help="the folder or URI that keeps the counts between runs")
    add("--vocab", metavar="FILE", help="the word list in use, for the OOV rate of the new text")
    add("--size", type=count, metavar="K", help="write a fresh vocab.txt of this many words")
    add(
        "--max-oov",
        metavar="RATE",
        help="fail, after committing, if the new text's OOV rate is above this: 0.02 or 2%%",
    )
    add("--out-table", metavar="TABLE", help="also publish the word counts as a catalog table")
    profile.add_options(parser)
