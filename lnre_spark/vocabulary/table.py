"""The word-by-cell table. It stays on Spark, in shards; questions are sent to it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.documents import with_buckets
from lnre_spark.corpus.holdout import Holdout
from lnre_spark.corpus.sizes import day_column
from lnre_spark.corpus.spectra import refuse_unsplit_scripts
from lnre_spark.engine.frames import evenly, to_driver
from lnre_spark.errors import InputError
from lnre_spark.text.tally import Tally
from lnre_spark.vocabulary import blocks, shards
from lnre_spark.vocabulary.blocks import Arrays
from lnre_spark.vocabulary.cells import TRAINING, Grid
from lnre_spark.vocabulary.shards import Shard

Batches = Iterable[pa.RecordBatch]


@dataclass(frozen=True, eq=False)
class WordTable:
    """
    Attributes
    ----------
    cells
        A row per column of the table: the `Grid`'s fields, `code`, `tokens` and `documents`.
    spectrum
        The number of listable words with each frequency in the training text, highest first.
    corpus_types
        The number of words in the corpus, with any test text that is part of it.
    """

    grid: Grid
    cells: pd.DataFrame
    spectrum: pd.Series
    corpus_types: int
    shard_count: int
    frame: DataFrame

    @classmethod
    def count(
        cls, corpus: Corpus, grid: Grid, count: int, holdout: Holdout | None, target: Corpus | None
    ) -> WordTable:
        """Read each text once, into `count` shards."""
        texts = [(corpus, F.lit(TRAINING), holdout.is_copy if holdout else None)]
        if holdout and holdout.is_separate:
            texts.append((holdout.test_corpus, F.lit(grid.test_period), None))
        elif holdout:
            texts = [
                (
                    corpus,
                    F.when(holdout.is_test, grid.test_period).otherwise(TRAINING),
                    holdout.is_copy,
                )
            ]
        if target:
            texts.append((target, F.lit(grid.target_period), None))
        dealt = functools.reduce(
            lambda a, b: a.union(b), (_dealt(*text, grid, count) for text in texts)
        )
        in_corpus = grid.target_period if holdout and not holdout.is_separate else grid.test_period
        ends = grid.first_code(grid.test_period), grid.first_code(in_corpus)

        def merge(key: int, parts: list[Arrays]) -> Iterator[tuple[int, Arrays]]:
            yield key, (block := shards.merged(key, parts))
            if key != shards.TALLIES:
                yield shards.SPECTRA, shards.spectrum(block, *ends)

        frame = corpus.scratch.park(for_each_key(dealt, count, merge))
        small = collect(frame.where(F.col("key") < 0))
        (tallies,), spectra = small[shards.TALLIES], small[shards.SPECTRA]
        spectrum = pd.Series(blocks.joined(spectra, "words"), blocks.joined(spectra, "tf"))
        sizes = shards.cell_sizes(tallies)
        refuse_unsplit_scripts(int(sizes[Tally.UNSPLIT_EXCESS].sum()))
        sizes = sizes[sizes.index.isin(tallies["cell"][tallies["tally"] == Tally.WORD])]
        cells = grid.decode(sizes.index.to_numpy()).assign(
            code=sizes.index.to_numpy(),
            tokens=sizes[Tally.WORD].to_numpy(),
            documents=sizes[Tally.DOCUMENTS].to_numpy(),
        )
        test = holdout.test_corpus if holdout else None
        for text, period in ((test, grid.test_period), (target, grid.target_period)):
            if text and not (cells["period"] == period).any():
                raise InputError(f"{text.name} holds no words; give a text that does")
        types = int(blocks.joined(spectra, "types").sum())
        spectrum = spectrum.groupby(level=0).sum().iloc[::-1]
        return cls(grid, cells, spectrum, types, count, frame.where(F.col("key") >= 0))

    @property
    def types(self) -> int:
        """The length of the longest list."""
        return int(self.spectrum.sum())

    def check_size(self, size: int) -> None:
        if size > self.types:
            raise InputError(
                f"--size {size:,} is above the {self.types:,} different words of the training "
                "text; ask for at most that many"
            )

    def count_at(self, rank: int) -> int:
        """The frequency in the training text of the word with this rank."""
        return int(self.spectrum.index[np.searchsorted(self.spectrum.cumsum(), rank)])

    @property
    def periods(self) -> np.ndarray:
        return self.cells["period"].to_numpy()

    @property
    def is_training(self) -> np.ndarray:
        return self.periods < self.grid.test_period

    @property
    def is_test(self) -> np.ndarray:
        return self.periods == self.grid.test_period

    def total(self, name: str, cells: np.ndarray) -> int:
        return int(self.cells[name].to_numpy()[cells].sum())

    def ask(self, question: Callable[[Shard], Iterable[tuple[int, Arrays]]]) -> DataFrame:
        """The blocks, each with a key, that every shard gives in answer."""

        def answer(number: int, shard: Shard) -> Iterator[pa.RecordBatch]:
            return (blocks.to_row(key, arrays, number) for key, arrays in question(shard))

        return self._map(answer, blocks.SCHEMA)

    def words(self, columns: Callable[[Shard], Mapping[str, np.ndarray]], schema: str) -> DataFrame:
        """A row per word, with the `columns` that `schema` declares."""

        def answer(_: int, shard: Shard) -> Iterator[pa.RecordBatch]:
            yield pa.RecordBatch.from_pydict(
                {"word": shard.words.cast(pa.string()), **columns(shard)}
            )

        return self._map(answer, f"word string, {schema}")

    def _map(self, work: Callable[[int, Shard], Batches], schema: str) -> DataFrame:
        codes = self.cells["code"].to_numpy()

        def run(batches: Batches) -> Iterator[pa.RecordBatch]:
            for number, block in blocks.from_rows(batches):
                yield from work(number, Shard.of(block, codes))

        return self.frame.mapInArrow(run, schema)


def _dealt(
    corpus: Corpus, held_out: Column, is_copy: Column | None, grid: Grid, shard_count: int
) -> DataFrame:
    """The corpus's counts by cell, as blocks for each shard."""
    tokenizer, has_text = corpus.tokenizer, corpus.has_text
    kept = ["text", "document_hash"] if has_text else ["word", "tally", "tf", "df"]

    def deal(batches: Batches) -> Iterator[pa.RecordBatch]:
        batches = (
            pa.record_batch([*batch.columns[: len(kept)], grid.codes(batch)], [*kept, "cell"])
            for batch in batches
        )
        if has_text:  # in the same task: sending every count through the JVM takes twice as long
            from lnre_spark.text.counting import MEMORY_BOUND, count_words

            # Dealing needs the other half.
            batches = count_words(batches, tokenizer, ["cell"], memory_bound=MEMORY_BOUND // 2)
        return (blocks.to_row(*keyed) for keyed in shards.dealt(batches, shard_count))

    keys = {"day": day_column(), "bucket": F.col("document_bucket"), "held_out": held_out}
    keys |= {"time": grid.timeline.clock.column(), "source": F.col("source")}
    if has_text:
        rows = with_buckets(corpus.documents())
        rows = (rows if is_copy is None else rows.where(~is_copy)).withColumns(keys)
    else:
        rows = corpus.partial_counts(keys)
    return rows.select(*kept, *keys).mapInArrow(deal, blocks.SCHEMA)


def for_each_key(
    rows: DataFrame, tasks: int, work: Callable[[int, list[Arrays]], Iterable[tuple[int, Arrays]]]
) -> DataFrame:
    """What `work` makes of each key's blocks, which it gets in the order of their shards."""

    def run(batches: Batches) -> Iterator[pa.RecordBatch]:
        for key, each in blocks.by_key(batches):
            yield from (blocks.to_row(*keyed) for keyed in work(key, each))

    shuffled = evenly(rows, tasks, "abs(key)").sortWithinPartitions("key", "shard")
    return shuffled.mapInArrow(run, blocks.SCHEMA)


def collect(rows: DataFrame) -> dict[int, list[Arrays]]:
    """Small blocks by key, in the order of their shards."""
    table = to_driver(rows).sort_by([("key", "ascending"), ("shard", "ascending")])
    return dict(blocks.by_key(table.to_batches()))
