import argparse

from lnre_spark.cli.held_out import add_test_options
from lnre_spark.cli.values import count, items

SUMMARY = "Weigh n-gram cutoffs and training sets by model size, coverage and perplexity."


def add_options(parser: argparse.ArgumentParser) -> None:
    switch = argparse.BooleanOptionalAction
    add = parser.add_argument_group("the models").add_argument
    add("--size", type=count, metavar="K", help="keep the K most frequent words (default: all)")
    add("--vocab", metavar="FILE", help="keep the words of this list, one a line")
    add("--order", type=int, metavar="N", help="from 1 to 5 (default: 3)")
    add("--cutoffs", type=items, metavar="M-N,...", help="default: 0-0,0-1,1-1,1-2")
    add("--smoothing", choices=("kn", "katz"), help="default: kn, modified Kneser-Ney")
    add("--budget", type=_bytes, metavar="BYTES", help="name the best model within, say, 200MB")
    add("--arpa", action=switch, help="write each setting's model as an ARPA file")
    add("--srilm-counts", action=switch, help="write the counts in SRILM's text format")
    add = parser.add_argument_group("training sets to put beside the whole").add_argument
    add("--compare", type=items, metavar="KINDS", help="any of amount,date,source")
    add("--train", action="append", metavar="NAME=SQL", help="the rows that meet a condition")
    add_test_options(parser)


def _bytes(text: str) -> int:
    return count(text.strip().lower().removesuffix("b"))
