"""The command line's grammar."""

import argparse
import importlib
from collections.abc import Sequence
from types import ModuleType
from typing import Any, NoReturn

from lnre_spark import __version__
from lnre_spark.cli.settings import Flags, read_settings, unknown_name
from lnre_spark.errors import InputError

JOBS = ("profile", "counts", "fit", "evaluate", "productivity", "vocab", "oov", "ngrams", "refresh")


class UsageError(InputError):
    """The arguments are at fault."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see {self.prog} --help")


def command(job: str) -> ModuleType:
    """A module with `SUMMARY` and `add_options(parser)`, and `run` if it needs no Spark."""
    return importlib.import_module(f"lnre_spark.cli.commands.{job}")


def parse(arguments: Sequence[str]) -> tuple[str, dict[str, Any]]:
    """The job, and the options that were given. Defaults are left to the job's function."""
    if not arguments or arguments[0] not in JOBS:
        _overview().parse_args(arguments or ["--help"])
        raise UsageError(f"the command comes first, as in: lnre {JOBS[0]} CORPUS --out DIR")
    job = arguments[0]
    parser = _job_parser(job)
    options = _parse(parser, arguments[1:])
    if "config" in options:
        options = _settings(parser, options.pop("config")) | options
    if not hasattr(command(job), "run"):
        for name in ("corpus", "out", *getattr(command(job), "REQUIRED", ())):
            if name not in options:
                parser.error(f"{'CORPUS' if name == 'corpus' else _flag(parser, name)} is required")
    return job, options


def _overview() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="lnre",
        description="What a corpus's vocabulary is, how it will grow, and what covers new text.",
        epilog="Start with: lnre profile CORPUS --out DIR",
    )
    parser.add_argument("--version", action="version", version=f"lnre-spark {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for job in JOBS:
        commands.add_parser(job, help=command(job).SUMMARY)
    return parser


def _job_parser(job: str) -> argparse.ArgumentParser:
    parser = _Parser(
        prog=f"lnre {job}",
        description=command(job).SUMMARY,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    if not hasattr(command(job), "run"):
        parser.usage = "%(prog)s CORPUS --out DIR [options]"
        _add_corpus_options(parser)
    command(job).add_options(parser)
    return parser


def _add_corpus_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpus",
        nargs="?",
        metavar="CORPUS",
        help="Parquet (file, folder or quoted glob), a table, JSON Lines, CSV or a folder of .txt",
    )
    parser.add_argument("--out", metavar="DIR", help="the folder for the results")
    add = parser.add_argument_group("reading the corpus").add_argument
    switch = argparse.BooleanOptionalAction
    add("--text", metavar="COLUMN", help="a column or SQL expression (default: text)")
    add("--date", metavar="COLUMN", help="the documents' dates (default: date, if there is one)")
    add("--date-format", metavar="PATTERN", help="for dates that are not ISO, such as d/M/yyyy")
    add("--source", metavar="COLUMN", help="their sources (default: source, if there is one)")
    add("--id", metavar="COLUMN", help="rows that share it are one document")
    add("--where", metavar="SQL", help="use only the rows that meet this condition")
    add("--dedup", action=switch, help="of documents with the same text, keep the earliest")
    add("--tokenizer", choices=("words", "whitespace"), help="default: words")
    add("--keep-case", action=switch, help="do not lower-case words")
    add("--keep-numbers", action=switch, help="keep tokens that hold no letter")
    add("--encoding", help="of JSON Lines, CSV and text files (default: utf-8)")
    add("--scratch", metavar="URI", help="for intermediate results (default: under --out)")
    add("--config", metavar="FILE", help="a TOML file of these options; flags win")


def _parse(parser: argparse.ArgumentParser, arguments: Sequence[str]) -> dict[str, Any]:
    options, unknown = parser.parse_known_args(arguments)
    for word in unknown:
        if word.startswith("-"):
            parser.error(unknown_name("option", word.partition("=")[0], list(_flags(parser))))
    if unknown:
        parser.error(f"unexpected argument {unknown[0]!r} (put a glob or a condition in quotes)")
    return vars(options)


def _settings(parser: argparse.ArgumentParser, location: str) -> dict[str, Any]:
    try:
        return _parse(parser, read_settings(location, _flags(parser)))
    except UsageError as error:
        raise InputError(f"{location}: {error}") from None


def _flags(parser: argparse.ArgumentParser) -> Flags:
    return parser._option_string_actions


def _flag(parser: argparse.ArgumentParser, name: str) -> str:
    return next(flag for flag, action in _flags(parser).items() if action.dest == name)
