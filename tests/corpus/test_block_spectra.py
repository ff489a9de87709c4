import dataclasses

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import functions as F

from lnre_spark import Corpus
from lnre_spark.corpus import blocks
from lnre_spark.engine.frames import evenly


def plain(spectra):
    arrays = [*spectra.joint, spectra.hapaxes_by_bucket]
    arrays += [part for each in (spectra.token, spectra.document) for part in (each.m, each.counts)]
    numbers = [value for value in dataclasses.astuple(spectra) if isinstance(value, int)]
    return [np.asarray(array).tolist() for array in arrays], numbers


def test_words_added_up_in_blocks_equal_those_that_spark_adds_up(
    spark, news, tmp_path, monkeypatch
):
    monkeypatch.setattr(blocks, "bucket_count", lambda tokens, order: 4)
    texts = [*pq.read_table(news)["text"].to_pylist(), "b2b 4é 12 x-1 7up", "7up", "", "ha " * 99]
    pq.write_table(pa.table({"text": texts}), tmp_path / "a.parquet")
    files, frame = Corpus.read(spark, tmp_path), Corpus(spark.read.parquet(str(tmp_path)))
    in_blocks = files.spectra()
    assert plain(in_blocks) == plain(frame.spectra())
    # Dropped tokens are right in total only, and a witness only for a word in one document.
    rows = "word", "tally", "sample", "tf", "df", "if(df = 1, witness, 0)"
    ours, sparks = (
        each.sample_counts().where("tally != 3 or sample = 100").selectExpr(*rows).collect()
        for each in (files, frame)
    )
    assert sorted(ours, key=str) == sorted(sparks, key=str)
    assert (in_blocks.coded_hapaxes, in_blocks.dropped_tokens) == (2, 1)


def test_each_task_gets_its_turn(spark):
    dealt = evenly(spark.range(21).selectExpr("int(id) number"), 7, "number")
    rows = dealt.select("number", F.spark_partition_id()).collect()
    assert sorted(map(tuple, rows)) == [(number, number % 7) for number in range(21)]
