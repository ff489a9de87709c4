"""Draw documents and count their samples on Spark. No text reaches the driver.

The documents are tokenized once and parked. The driver chooses the samples from their lengths,
and the exchange brings each sample's tokens to the task that counts it.
"""

from __future__ import annotations

import itertools
import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.sizes import day_column
from lnre_spark.engine.blocks import Batches, blocks_in, map_to_blocks, only, parked, tables_in
from lnre_spark.engine.exchange import shuffled
from lnre_spark.engine.frames import cores, to_driver
from lnre_spark.engine.partitions import Message, Partitions
from lnre_spark.evaluation.observations import Observation, observe
from lnre_spark.evaluation.pool import Outline, outline_of, pool_of
from lnre_spark.evaluation.runs import Run, encode_runs
from lnre_spark.evaluation.splits import ExperimentDesign, KeyRange
from lnre_spark.text.tables.blocks import from_blocks
from lnre_spark.text.tables.grams import Grams

_SHARE_STEPS = 1 << 40


@dataclass(frozen=True, eq=False)
class Drawn:
    """Tokenized documents: their `text` as blocks on Spark, and their `outline` here."""

    text: DataFrame
    outline: Outline
    order: int

    @property
    def tokens(self) -> int:
        return int(self.outline.lengths.sum())


def draw_documents(corpus: Corpus, share: float, *, seed: int, order: int) -> Drawn:
    """A random `share` of the documents. Their hash is of the text, so copies come together."""
    tokenizer = corpus.tokenizer

    def encode(batches: Batches) -> Iterator[Message]:
        for run in encode_runs(batches, tokenizer, order):
            yield Message("text", 0, run.table())
            yield Message("outline", 0, Grams.of_numbers(**outline_of([run], order)._asdict()))

    columns = "text", F.xxhash64("text").alias("hash"), day_column().alias("day")
    documents = corpus.documents().select(*columns)
    if share < 1:
        draw = F.pmod(F.xxhash64("hash", F.lit(seed)), F.lit(_SHARE_STEPS))
        documents = documents.where(draw < int(share * _SHARE_STEPS))
    blocks = parked(map_to_blocks(documents, encode, ["text", "outline"]), corpus.scratch)
    return Drawn(only(blocks, "text"), _collected(only(blocks, "outline")), order)


def observe_samples(
    drawn: Drawn, samples: Sequence[KeyRange], design: ExperimentDesign, *, control: bool
) -> list[Observation]:
    """The counts of all samples, in their order."""
    order, partitions = drawn.order, len(samples)
    if 2 * design.sample_tokens > drawn.tokens:  # they are mostly the same text: send it less often
        partitions = min(partitions, cores(drawn.text.sparkSession))

    def deal(batches: Batches) -> Iterator[Message]:
        for _, _, table in tables_in(batches):
            run = Run.of_table(table)
            for partition in range(partitions):
                wanted = np.zeros(len(run.hashes), bool)
                for sample in samples[partition::partitions]:
                    wanted |= sample.holds(run.hashes)
                if wanted.any():
                    yield Message("text", partition, run.where(wanted).table())

    def count(batches: Batches) -> Iterator[Message]:
        for partition, tables in itertools.groupby(tables_in(batches), lambda each: each[1]):
            pool = pool_of((Run.of_table(table) for _, _, table in tables), order)
            for index in range(partition, len(samples), partitions):
                found = observe(pool, samples[index], index, design, control=control)
                yield Message("observations", index, pickle.dumps(found))
            del pool  # before the next one is built

    dealt = shuffled([map_to_blocks(drawn.text, deal, ["text"])], Partitions(partitions))
    counted = to_driver(map_to_blocks(dealt, count, ["observations"])).sort_by("partition")
    return [each for *_, block in blocks_in(counted.to_batches()) for each in pickle.loads(block)]


def _collected(outlines: DataFrame) -> Outline:
    blocks = [block for *_, block in blocks_in(to_driver(outlines).to_batches())]
    if not blocks:
        return Outline(*np.zeros((3, 0), np.int64))
    return Outline(**from_blocks({"outline": blocks})["outline"].values)
