"""The steps from complete counts to probabilities, for test scores or for a whole model.

A partition has every suffix of its n-grams, as its own or borrowed. The sums over a frequent
context are added up beforehand, and every task is given them. So each partition can work out its
probabilities by itself, from the unigrams up.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from lnre_spark.backoff.cutoffs import Cutoffs
from lnre_spark.backoff.smoothing import Smoother, Sums
from lnre_spark.backoff.tables import Side
from lnre_spark.engine.blocks import Batches, Tables, tables_in
from lnre_spark.engine.partitions import Message
from lnre_spark.text.tables.grams import Grams, sum_by
from lnre_spark.text.tables.markers import START_ID, UNKNOWN_ID


class TableEstimate(NamedTuple):
    """Of one table. The lists have an array for each cutoff setting."""

    ngrams: Grams
    probabilities: list[np.ndarray]
    contexts: Grams | None
    backoffs: list[np.ndarray]  # of the contexts


@dataclass(frozen=True)
class Estimator:
    """
    Attributes
    ----------
    frequent_sums
        What `sum_frequent` gives, added up over all partitions.
    """

    smoother: Smoother
    side: Side
    settings: Sequence[Cutoffs]
    frequent_sums: Mapping[str, Grams] = field(default_factory=dict)

    @property
    def order(self) -> int:
        return len(self.settings[0]) + 1

    def sum_frequent(self, batches: Batches) -> Iterator[Message]:
        """From `shared` tables, wherever they are: their parts of the `sums` over each context.

        `Sums.covered` is still 0.
        """
        for _, partition, table in tables_in(batches):
            yield self._sums(partition, table, [np.zeros(len(table))] * len(self.settings))

    def cover_frequent(self, partition: int, tables: Tables) -> Iterator[Message]:
        """The same with `Sums.covered`, which takes what is `borrowed`, and the other sums."""
        shorter: list[TableEstimate] = []
        for k in range(2, self.order + 1):
            if (borrowed := tables.get(f"borrowed{k - 1}")) is None:
                return
            shorter = [self._estimate(borrowed, shorter, is_local=False)]
            if (table := tables.get(f"shared{k}")) is not None:
                yield self._sums(partition, table, _suffix_probabilities(table, shorter))

    def score(self, partition: int, tables: Tables) -> Iterator[Message]:
        """The `scores`: for each setting, the test text's log probability, and its known words'."""
        words = tables.get("borrowed1" if self.order > 1 else "shared1")
        if words is None:
            return
        is_known = np.zeros(len(words.words), bool)
        is_known[words.ids[:, 0]] = self.side.in_model(words)
        is_known[UNKNOWN_ID] = False

        of_all, of_known = np.zeros((2, len(self.settings)))
        for table, probabilities, _, _ in self.estimates(tables, only_tested=True):
            # Each test word is scored once, by the longest n-gram that ends with it.
            is_longest = (table.ids[:, 0] == START_ID) | (table.order == self.order)
            rows = np.flatnonzero(is_longest & (table["test"] > 0) & (table.ids[:, -1] != START_ID))
            logs = np.log10([each[rows] for each in probabilities]) * table["test"][rows]
            of_all += logs.sum(axis=1)
            of_known += logs[:, is_known[table.ids[rows, -1]]].sum(axis=1)
        scores = Grams.of_numbers(setting=np.arange(len(of_all)), all=of_all, known=of_known)
        yield Message("scores", partition, scores)

    def estimates(self, tables: Tables, only_tested: bool = False) -> Iterator[TableEstimate]:
        """Of the partition's `local` and `shared` n-grams: all, or at least those in the test."""
        shorter: list[TableEstimate] = []
        for k in range(1, self.order + 1):
            found = []
            if (table := tables.get(f"local{k}")) is not None:
                found.append(self._estimate(table, shorter, is_local=True, only_tested=only_tested))
                yield found[0]
            if (table := tables.get(f"shared{k}")) is not None:
                if only_tested:
                    table = table.where(table["test"] > 0)
                yield self._estimate(table, shorter, is_local=False)
            if (table := tables.get(f"borrowed{k}")) is not None:
                found.append(self._estimate(table, shorter, is_local=False))
            shorter = found

    def _estimate(
        self,
        table: Grams,
        shorter: Sequence[TableEstimate],
        is_local: bool,
        only_tested: bool = False,
    ) -> TableEstimate:
        k, smoother = table.order, self.smoother
        if k == 1:
            probability = smoother.unigram_probability(self._counts(table))
            probability[table.ids[:, 0] == START_ID] = 0
            return TableEstimate(table, [probability] * len(self.settings), None, [])

        contexts, rows = table.with_values().summed(last=k - 1)
        if only_tested:
            is_tested = (sum_by(rows, table["test"], len(contexts)) > 0).take(rows)
            table, rows = table.where(is_tested), rows[is_tested]
        frequent = None if is_local else _rows_for(contexts, self.frequent_sums[f"sums{k}"])
        tf, counts = self.side.tf(table), self._counts(table)
        estimate = TableEstimate(table, [], contexts, [])
        for setting, lower in zip(
            self.settings, _suffix_probabilities(table, shorter), strict=True
        ):
            cutoff = setting[k - 2]
            given = k, counts, tf > cutoff, lower
            if frequent is None:
                sums = smoother.sums(*given, rows, len(contexts))
            else:
                sums = Sums(*(frequent[f"{name}{cutoff}"] for name in Sums._fields))
            weights = smoother.weights(sums)
            estimate.probabilities.append(smoother.probability(*given, weights.take(rows)))
            estimate.backoffs.append(weights.backoff)
        return estimate

    def _sums(self, partition: int, table: Grams, shorter: list[np.ndarray]) -> Message:
        k, tf, counts = table.order, self.side.tf(table), self._counts(table)
        values: dict[str, np.ndarray] = {}
        contexts, rows = table.with_values().summed(last=k - 1)
        for setting, lower in zip(self.settings, shorter, strict=True):
            cutoff = setting[k - 2]
            sums = self.smoother.sums(k, counts, tf > cutoff, lower, rows, len(contexts))
            values |= {f"{name}{cutoff}": column for name, column in sums._asdict().items()}
        return Message(f"sums{k}", partition, contexts.with_values(**values))

    def _counts(self, table: Grams) -> np.ndarray:
        return self.side.counts(table, self.smoother.interpolates)


def _suffix_probabilities(table: Grams, shorter: Sequence[TableEstimate]) -> list[np.ndarray]:
    """For each setting. Each row's suffix is in one of the one or two `shorter` tables."""
    first, last = shorter[0], shorter[-1]
    rows = first.ngrams.find(table)
    if first is last:
        return [each.take(rows) for each in first.probabilities]
    is_missing = rows == len(first.ngrams)
    rows[is_missing] += last.ngrams.find(table.with_values().where(is_missing))
    pairs = zip(first.probabilities, last.probabilities, strict=True)
    return [np.concatenate(pair).take(rows) for pair in pairs]


def _rows_for(contexts: Grams, sums: Grams) -> Grams:
    """The row of `sums`, which has a dictionary of its own, for each of the `contexts`."""
    spelt = contexts.words.take(contexts.ids.ravel())
    ids = pc.index_in(spelt, sums.words).to_numpy().reshape(contexts.ids.shape).copy()
    return sums.take(sums.find(Grams(sums.words, ids, {})))
