import argparse
import json
from typing import Any

from lnre_spark.cli.values import count, items

SUMMARY = "Fit LNRE models to saved spectra or frequency lists. Needs no Spark."


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help=".spc, .tfl or .wfreq, or a CSV of m and Vm")
    add("--model", type=items, help="any of zm,fzm,gigp,lognormal (default: all, best first)")
    add("--cost", help="gof (default), chisq, linear, smooth.linear, mse or exact")
    add("--m-max", type=count, metavar="M", help="the last class to fit (default: up to 15)")
    add(
        "--fixed",
        type=_parameter,
        action="append",
        metavar="NAME=VALUE",
        help="hold a parameter, as in gamma=-0.5; may be repeated",
    )
    add("--at", type=items, metavar="SIZES", help="sizes to extrapolate to (default: 2x,10x)")
    add("--encoding", help="of the files (default: utf-8)")
    add("--json", action="store_true", help="print the results as JSON")


def run(options: dict[str, Any]) -> None:
    from lnre_spark.analyses.fit.run import fit_file
    from lnre_spark.errors import InputError

    files, as_json = options.pop("files"), options.pop("json", False)
    results = [fit_file(file, **options) for file in files]
    if as_json:
        print(json.dumps([each for result in results for each in result.records()], indent=2))
    else:
        print("\n\n".join(map(repr, results)))
    if refused := next((result for result in results if result.reason), None):
        raise InputError(f"{refused.file}: {refused.reason}")


def _parameter(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name.strip(), float(value)
    except ValueError:
        raise argparse.ArgumentTypeError(f"cannot read {text!r}; write it as gamma=-0.5") from None
