import argparse

from lnre_spark.cli.values import count, items

SUMMARY = "Test the forecast and the published methods on held-out parts of a corpus."


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--factors",
        type=_factors,
        metavar="LIST",
        help="sizes to predict, as multiples of the training size (default: 1,2,3)",
    )
    add("--samples", type=count, metavar="N", help="how many times to split (default: 20)")
    add(
        "--training",
        type=count,
        metavar="TOKENS",
        help="the training size (default: 1M, or what the corpus has room for)",
    )
    add("--methods", type=items, metavar="LIST", help="such as forecast,echo-gigp (default: all)")
    add("--chronological", action="store_true", help="train on each sample's earliest documents")
    add(
        "--control",
        action=argparse.BooleanOptionalAction,
        help="repeat with the words scrambled (default: yes)",
    )
    add("--order", type=int, metavar="N", help="count n-grams of N words (default: 1)")
    add("--seed", type=int, metavar="N", help="draw other samples (default: 0)")


def _factors(text: str) -> list[float]:
    try:
        return [float(item.lower().removesuffix("x")) for item in items(text)]
    except ValueError:
        raise argparse.ArgumentTypeError(f"cannot read {text!r}; write it as in 1,3,10") from None
