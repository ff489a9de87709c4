import argparse

from lnre_spark.cli.values import count, items

SUMMARY = "Weigh n-gram cutoffs and training sets by model size, coverage and perplexity."


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    switch = argparse.BooleanOptionalAction
    add("--test", metavar="CORPUS", help="the test text (default: the newest 5%% of CORPUS)")
    add("--size", type=count, metavar="K", help="keep the K most frequent words (default: all)")
    add("--vocab", metavar="FILE", help="keep the words of this list")
    add("--order", type=int, metavar="N", help="of the model, 1 to 5 (default: 3)")
    add("--cutoffs", type=items, metavar="M-N,...", help="default: 0-0,0-1,1-1,1-2")
    add("--smoothing", choices=("kn", "katz"), help="default: kn, modified Kneser-Ney")
    add("--arpa", action=switch, help="write each model as an ARPA file")
