"""Run one corpus job from its options."""

import contextlib
import sys
from typing import Any

import lnre_spark
from lnre_spark.cli.progress import showing_progress
from lnre_spark.cli.session import spark_session
from lnre_spark.corpus.options import NAMES
from lnre_spark.errors import InputError
from lnre_spark.files.output import OutputFolder


def run_on_spark(job: str, options: dict[str, Any]) -> None:
    location, out = options.pop("corpus"), options.pop("out")
    reading = {name: options.pop(name) for name in NAMES if name in options}
    with contextlib.ExitStack() as stack:
        workspace = stack.enter_context(OutputFolder(out).workspace())
        spark, embedded = stack.enter_context(spark_session(job))
        stack.enter_context(showing_progress(spark if embedded else None))
        scratch = options.pop("scratch", workspace)
        corpus = lnre_spark.Corpus.read(spark, location, scratch=scratch, **reading)
        stack.callback(corpus.scratch.clear)
        result = getattr(lnre_spark, job)(corpus, **options)
        result.save(out)
    text = "\n".join([*result.lines(), f"Results are in {out}; start with report.html."])
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding))
    if alarm := result.alarm():
        raise InputError(alarm)
