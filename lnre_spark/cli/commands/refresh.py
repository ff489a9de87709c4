import argparse

from lnre_spark.cli.commands import profile
from lnre_spark.cli.values import count

SUMMARY = "Bring a store of counts up to date with a corpus, and report what changed."
REQUIRED = ("store",)


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--store", metavar="DIR", help="the folder or URI that keeps the counts between runs")
    add("--vocab", metavar="FILE", help="the word list in use (default: the last one from --size)")
    add("--size", type=count, metavar="K", help="write a fresh vocab.txt of this many words")
    add(
        "--max-oov",
        type=_rate,
        metavar="RATE",
        help="fail, after committing, if the new text's OOV rate is above this: 0.02 or 2%%",
    )
    add("--out-table", metavar="TABLE", help="also publish the word counts as a catalog table")
    profile.add_options(parser)


def _rate(text: str) -> float:
    try:
        return float(text.strip().removesuffix("%")) / (100 if "%" in text else 1)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a rate; write 0.02 or 2%") from None
