import dataclasses

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import functions as F

from lnre_spark import Corpus
from lnre_spark.corpus import blocks
from lnre_spark.corpus.frames import evenly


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
    in_blocks = Corpus.read(spark, tmp_path).spectra()
    assert plain(in_blocks) == plain(Corpus(spark.read.parquet(str(tmp_path))).spectra())
    assert (in_blocks.coded_hapaxes, in_blocks.dropped_tokens) == (2, 1)


def test_each_task_gets_its_turn(spark):
    dealt = evenly(spark.range(21).selectExpr("int(id) number"), 7, "number")
    rows = dealt.select("number", F.spark_partition_id()).collect()
    assert sorted(map(tuple, rows)) == [(number, number % 7) for number in range(21)]
