import argparse

from lnre_spark.cli.held_out import add_test_options
from lnre_spark.cli.values import count, items

SUMMARY = "Choose the words, and the number of words, that best cover new text."


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "how many words (default: fewest recognition errors)"
    ).add_argument
    add("--size", type=count, metavar="K", help="this many")
    add("--oov-rate", metavar="RATE", help="the fewest that reach this rate, such as 2%% or 0.02")
    add(
        "--slopes",
        type=items,
        metavar="A,B,C",
        help="your recognizer's WER points per 10,000 words, per doubling and per OOV point "
        "(default: 0.16,0.39,1.2, those of a 1994 recognizer)",
    )
    add(
        "--experiments",
        type=items,
        metavar="RESULTS",
        help="or its controlled experiments: the small and the large size, the WER points that "
        "size alone costs, and the small list's extra OOV and WER points: 20k,58k,0.6,1.79,1.55",
    )
    add = parser.add_argument_group("which words").add_argument
    add(
        "--ranking",
        choices=("auto", "frequency", "window", "decay", "mixture", "regression"),
        help="default: auto, which chooses on held-out text",
    )
    add("--window", metavar="TIME", help="count only the newest text, such as 2y")
    add("--half-life", metavar="TIME", help="halve counts in this time, such as 18m")
    add("--leak", metavar="RATE", help="or discount them by this much a week, such as 1%%")
    add("--target", metavar="CORPUS", help="weight sources and periods to resemble this text")
    add("--include", metavar="FILE", help="words that must be in the list, one a line")
    add(
        "--cmu",
        action=argparse.BooleanOptionalAction,
        help="also write cmu.vocab, sorted for the CMU toolkit",
    )
    add_test_options(parser)
