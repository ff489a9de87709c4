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
        from lnre_spark.corpus.scratch import Scratch  # these need pyspark
        from lnre_spark.store.stored import is_store, open_store

        reading["scratch"] = scratch = Scratch(options.pop("scratch", workspace))
        stack.callback(scratch.clear)
        if job == "refresh":  # it opens only the files that it needs
            result = lnre_spark.refresh(location, spark=spark, **reading, **options)
        else:
            read = open_store if is_store(location) else lnre_spark.Corpus.read
            result = getattr(lnre_spark, job)(read(spark, location, **reading), **options)
        result.save(out)
    text = "\n".join([*result.lines(), f"Results are in {out}; start with report.html."])
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "replace").decode(encoding))
    if alarm := result.alarm():
        raise InputError(alarm)
