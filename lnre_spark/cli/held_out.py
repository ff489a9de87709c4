"""The options that choose a job's test text."""

import argparse


def add_test_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the test text (default: the newest 5%)").add_argument
    add("--test", metavar="CORPUS", help="another corpus, read with the same options")
    add("--test-from", metavar="DATE", help="the documents from this date on, such as 2024-01-01")
