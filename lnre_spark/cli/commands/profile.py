import argparse

from lnre_spark.cli.values import items

SUMMARY = "Count a corpus's words, fit models and forecast its vocabulary."


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--at",
        type=items,
        metavar="SIZES",
        help="sizes to forecast, as multiples or tokens, such as 3x,500M (default: 2x,10x,100x)",
    )
