import argparse

SUMMARY = "Compare the vocabularies of word classes, or of groups of documents, at equal size."


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what to compare (classes may be repeated)").add_argument
    for flag, name, value, meaning in (
        ("--class", "classes", "REGEX", "the words that match, as in re='^re'"),
        ("--in-list", "in_list", "FILE", "the words in this list, one a line"),
        ("--not-in-list", "not_in_list", "FILE", "the words that it lacks, such as typos"),
    ):
        add(flag, dest=name, type=_named, action="append", metavar=f"NAME={value}", help=meaning)
    add("--by", metavar="COLUMN", help="the groups of a column, such as source, or year")
    parser.add_argument(
        "--at", metavar="SIZE", help="compare at this many tokens (default: the smallest sample's)"
    )
    parser.add_argument("--model", help="zm, fzm, gigp (default) or lognormal")


def _named(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not name.strip() or not value:
        raise argparse.ArgumentTypeError(f"cannot read {text!r}; put a name first, as in re='^re'")
    return name.strip(), value
