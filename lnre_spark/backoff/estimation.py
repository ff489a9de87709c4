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
from lnre_spark.backoff.links import level_of
from lnre_spark.backoff.smoothing import Followers, Smoother, Sums, Weights
from lnre_spark.backoff.tables import Side
from lnre_spark.engine.blocks import Batches, Tables, tables_in
from lnre_spark.engine.partitions import Message
from lnre_spark.text.tables.grams import Grams
from lnre_spark.text.tables.markers import START_ID, UNKNOWN_ID


class Prepared(NamedTuple):
    """One of a partition's tables, with what all cutoff settings need of it."""

    kind: str
    table: Grams
    counts: np.ndarray
    tf: np.ndarray
    contexts: Grams  # for unigrams, which have none, the words themselves
    context_of_row: np.ndarray
    frequent_sums: Grams | None = None  # by context, if those are frequent

    def followers(self, cutoffs: Cutoffs) -> Followers:
        k = self.table.order
        return Followers(k, self.counts, self.tf > cutoffs[k - 2], self.context_of_row)


class Estimate(NamedTuple):
    of: Prepared
    probabilities: np.ndarray
    backoffs: np.ndarray | None  # by context, if those are not frequent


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
        """From `shared` tables, wherever they are: their shares of the `sums` over each context.

        `Sums.covered` is still 0.
        """
        for _, partition, table in tables_in(batches):
            prepared = self._prepared("shared", table)
            values: dict[str, np.ndarray] = {}
            for cutoffs in self.settings:
                values |= self._named_sums(prepared, cutoffs, None)
            yield Message(f"sums{table.order}", partition, prepared.contexts.with_values(**values))

    def cover_frequent(self, partition: int, tables: Tables) -> Iterator[Message]:
        """The same with `Sums.covered`, which takes what is `borrowed`, and the other sums."""
        levels = self.levels(tables)
        for k, level in enumerate(levels[1:], start=2):
            if not level or level[0].kind != "shared":
                continue
            shared = level[0]
            values: dict[str, np.ndarray] = {}
            for cutoffs in self.settings:
                shorter = self.estimates(levels[: k - 1], cutoffs)
                below = _joined([each for each in shorter if each.of.table.order == k - 1])
                values |= self._named_sums(shared, cutoffs, below.take(shared.table["suffix"]))
            yield Message(f"sums{k}", partition, shared.contexts.with_values(**values))

    def score(self, partition: int, tables: Tables) -> Iterator[Message]:
        """The `scores`: for each setting, the test text's log probability, and its known words'."""
        levels = self.levels(tables)
        is_known = np.zeros(len(levels[0][0].table.words), bool)
        for words in levels[0]:
            is_known[words.table.ids[:, 0]] = self.side.in_model(words.table)
        is_known[UNKNOWN_ID] = False

        scored = {}
        for kind, table, *_ in (prepared for level in levels for prepared in level):
            if kind != "borrowed":
                rows = self._scoring_rows(table)
                test = table["test"].take(rows)
                of_known = np.where(is_known.take(table.ids[rows, -1]), test, 0)
                scored[kind, table.order] = rows, np.array([test, of_known])

        sums = np.zeros((len(self.settings), 2))
        for setting, cutoffs in enumerate(self.settings):
            for prepared, probabilities, _ in self.estimates(levels, cutoffs):
                if prepared.kind != "borrowed":
                    rows, tokens = scored[prepared.kind, prepared.table.order]
                    sums[setting] += (tokens * np.log10(probabilities.take(rows))).sum(axis=1)
        scores = Grams.of_numbers(setting=np.arange(len(sums)), all=sums[:, 0], known=sums[:, 1])
        yield Message("scores", partition, scores)

    def levels(self, tables: Tables) -> list[list[Prepared]]:
        """A partition's tables, by order."""
        levels = []
        for k in range(1, self.order + 1):
            level = []
            for kind, table in level_of(tables, k).items():
                prepared = self._prepared(kind, table)
                if k > 1 and kind != "local":
                    sums = _rows_for(prepared.contexts, self.frequent_sums[f"sums{k}"])
                    prepared = prepared._replace(frequent_sums=sums)
                level.append(prepared)
            levels.append(level)
        return levels

    def estimates(
        self, levels: Sequence[Sequence[Prepared]], cutoffs: Cutoffs
    ) -> Iterator[Estimate]:
        found = [self._of_words(prepared) for prepared in levels[0]]
        yield from found
        for level in filter(None, levels[1:]):
            shorter = _joined(found)
            found = [self._of_ngrams(prepared, cutoffs, shorter) for prepared in level]
            yield from found

    def frequent_weights(self, sums: Grams, cutoffs: Cutoffs) -> Weights:
        """From rows of the `frequent_sums`."""
        cutoff = cutoffs[sums.order - 1]
        return self.smoother.weights(Sums(*(sums[f"{name}{cutoff}"] for name in Sums._fields)))

    def _of_words(self, prepared: Prepared) -> Estimate:
        probabilities = self.smoother.unigram_probabilities(prepared.counts)
        probabilities[prepared.table.ids[:, 0] == START_ID] = 0
        return Estimate(prepared, probabilities, None)

    def _of_ngrams(self, prepared: Prepared, cutoffs: Cutoffs, shorter: np.ndarray) -> Estimate:
        smoother, followers = self.smoother, prepared.followers(cutoffs)
        of_suffixes = shorter.take(prepared.table["suffix"])
        if prepared.frequent_sums is None:
            sums = smoother.sums(followers, of_suffixes, len(prepared.contexts))
            weights = smoother.weights(sums)
            backoffs = weights.backoff
        else:
            weights, backoffs = self.frequent_weights(prepared.frequent_sums, cutoffs), None
        return Estimate(prepared, smoother.probabilities(followers, of_suffixes, weights), backoffs)

    def _scoring_rows(self, table: Grams) -> np.ndarray:
        """Each test word is scored once, by the longest n-gram that ends with it."""
        rows = np.flatnonzero(table["test"] > 0)
        if table.order < self.order:
            rows = rows[table.ids[rows, 0] == START_ID]
        if table.order == 1:
            rows = rows[table.ids[rows, 0] != START_ID]
        return rows

    def _named_sums(
        self, prepared: Prepared, cutoffs: Cutoffs, of_suffixes: np.ndarray | None
    ) -> dict[str, np.ndarray]:
        sums = self.smoother.sums(prepared.followers(cutoffs), of_suffixes, len(prepared.contexts))
        cutoff = cutoffs[prepared.table.order - 2]
        return {f"{name}{cutoff}": column for name, column in sums._asdict().items()}

    def _prepared(self, kind: str, table: Grams) -> Prepared:
        counts = self.side.counts(table, self.smoother.interpolates)
        contexts = table.with_values().summed(last=max(table.order - 1, 1))
        return Prepared(kind, table, counts, self.side.tf(table), *contexts)


def _joined(level: Sequence[Estimate]) -> np.ndarray:
    """The probabilities that the longer n-grams' `suffix` numbers."""
    return np.concatenate([estimate.probabilities for estimate in level])


def _rows_for(contexts: Grams, sums: Grams) -> Grams:
    """The row of `sums`, which has a dictionary of its own, for each of the `contexts`."""
    words, numbers = Grams(contexts.words, contexts.ids.reshape(-1, 1), {}).summed()
    theirs = pc.index_in(words.words.take(words.ids[:, 0]), sums.words).to_numpy()
    ids = theirs.take(numbers).reshape(contexts.ids.shape)
    return sums.take(sums.find(Grams(sums.words, ids, {})))
