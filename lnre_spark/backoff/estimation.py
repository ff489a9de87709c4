"""The steps from tables and discounts to probabilities, for test scores or for a whole model.

The words after a one-word context are spread over all buckets, so their sums are added up apart
and sent back. Longer n-grams move to the bucket of their context's last two words. No task ever
holds all that follows one word.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lnre_spark.backoff.cutoffs import Cutoffs
from lnre_spark.backoff.smoothing import Smoother, Sums, Weights
from lnre_spark.engine.blocks import Tables
from lnre_spark.engine.partitions import Message, Partitions
from lnre_spark.text.ngrams.grams import Grams, Key, sum_by
from lnre_spark.text.ngrams.markers import START_ID, UNKNOWN_ID


@dataclass(frozen=True)
class Estimator:
    """With `whole`, the steps yield `entries` and `backoffs` for one setting; else `scores`."""

    smoother: Smoother
    settings: Sequence[Cutoffs]
    buckets: Partitions
    word_buckets: Partitions
    whole: bool = False

    @property
    def order(self) -> int:
        return len(self.settings[0]) + 1

    @property
    def _bigram_cutoffs(self) -> list[int]:
        return sorted({setting[0] for setting in self.settings})

    def sum_bigrams(self, bucket: int, tables: Tables) -> Iterator[Message]:
        """From `grams2` and `words`: the bucket's part of each first word's `sums`."""
        bigrams = tables["grams2"]
        firsts, contexts = bigrams.with_values().summed(last=1)
        shorter = self._unigram_probabilities(bigrams, tables["words"])
        values = {"sender": np.full(len(firsts), bucket)}
        for cutoff in self._bigram_cutoffs:
            kept = bigrams["tf"] > cutoff
            sums = self.smoother.sums(2, bigrams["count"], kept, shorter, contexts, len(firsts))
            values |= {f"{name}{cutoff}": column for name, column in sums._asdict().items()}
        yield from self.word_buckets.deal("sums", firsts.with_values(**values))

    def weigh_words(self, bucket: int, tables: Tables) -> Iterator[Message]:
        """From `sums`: the `weights` of one-word contexts for each sender, and `own_weights`."""
        senders = tables["sums"].values.pop("sender")
        totals, rows = tables["sums"].summed()
        values: dict[str, np.ndarray] = {}
        for cutoff in self._bigram_cutoffs:
            weights = self.smoother.weights(Sums(*(totals[f"{n}{cutoff}"] for n in Sums._fields)))
            values |= {f"{name}{cutoff}": column for name, column in weights._asdict().items()}
        yield Message("own_weights", bucket, totals.with_values(**values))
        yield from self.buckets.send("weights", totals.with_values(**values).take(rows), senders)

    def estimate_short(self, bucket: int, tables: Tables) -> Iterator[Message]:
        """Finish unigrams and bigrams, and send longer n-grams on to their contexts."""
        if "grams1" in tables:
            yield from self._unigrams(bucket, tables["grams1"], tables.get("own_weights"))
        if "grams2" not in tables:
            return
        known = _by_word(tables["words"], "known")
        bigrams = self._prepared(tables["grams2"], known)
        shorter = self._unigram_probabilities(bigrams, tables["words"])
        probabilities = {}
        for cutoff in self._bigram_cutoffs:
            weights = Weights(
                *(_by_word(tables["weights"], f"{n}{cutoff}") for n in Weights._fields)
            )
            probabilities[cutoff] = self.smoother.probability(
                2,
                bigrams["count"],
                bigrams["tf"] > cutoff,
                shorter,
                weights.take(bigrams.ids[:, 0]),
            )
        yield self._finished(bucket, bigrams, [probabilities[each[0]] for each in self.settings])

        for k in range(3, self.order + 1):
            table = self._prepared(tables[f"grams{k}"], known)
            if k == 3:
                rows = self._needs_probability(table)
                suffixes = bigrams.find(table.with_values().where(rows))
                # Single precision exceeds ARPA's, but Katz subtracts these from 1.
                precision = "f4" if self.whole and self.smoother.interpolates else "f8"
                for cutoff, probability in probabilities.items():
                    table.values[f"shorter{cutoff}"] = np.zeros(len(table), precision)
                    table[f"shorter{cutoff}"][rows] = probability.take(suffixes)
            yield from self.buckets.deal(f"grams{k}", table, Key.pair_before(k - 1))

    def estimate_long(self, bucket: int, tables: Tables) -> Iterator[Message]:
        """Finish the orders from 3 on, each beside its context, and pass finished tables on."""
        yield from (
            Message(n, bucket, table) for n, table in tables.items() if not n.startswith("grams")
        )
        previous: Grams | None = None
        probabilities: list[np.ndarray] = []
        for k in range(3, self.order + 1):
            if (table := tables.get(f"grams{k}")) is None:
                return
            contexts, rows = table.with_values().summed(last=k - 1)
            if not self.whole:
                tested = (sum_by(rows, table["test"], len(contexts)) > 0).take(rows)
                table, rows = table.where(tested), rows[tested]
            if previous is None:
                shorter = [table[f"shorter{setting[0]}"] for setting in self.settings]
            else:
                suffixes = previous.find(table)
                shorter = [probability.take(suffixes) for probability in probabilities]

            previous, probabilities = table, []
            for setting, lower in zip(self.settings, shorter, strict=True):
                given = k, table["count"], table["tf"] > setting[k - 2], lower
                weights = self.smoother.weights(self.smoother.sums(*given, rows, len(contexts)))
                probabilities.append(self.smoother.probability(*given, weights.take(rows)))
            yield self._finished(bucket, table, probabilities)
            if self.whole:
                yield Message(
                    f"backoffs{k - 1}", bucket, contexts.with_values(backoff=weights.backoff)
                )

    def _unigrams(self, bucket: int, words: Grams, weights: Grams | None) -> Iterator[Message]:
        ids = words.ids[:, 0]
        words.values["known"] = (words["in_model"] > 0) & (ids != UNKNOWN_ID)
        probability = self.smoother.unigram_probability(words["count"]) * (ids != START_ID)
        yield self._finished(bucket, words, [probability])
        if weights is not None:
            backoff = weights[f"backoff{self.settings[0][0]}"]
            yield Message("backoffs1", bucket, weights.with_values(backoff=backoff))

    def _finished(self, bucket: int, table: Grams, probabilities: list[np.ndarray]) -> Message:
        """The n-grams that are kept, or the test text's log probability under each setting."""
        k = table.order
        if self.whole:
            kept = table["tf"] > self.settings[0][k - 2] if k > 1 else table["in_model"] > 0
            return Message(f"entries{k}", bucket, table.with_values(p=probabilities[0]).where(kept))
        longest = (table.ids[:, 0] == START_ID) | (k == self.order)
        rows = np.flatnonzero(longest & (table["test"] > 0))
        logs = np.log10([each[rows] for each in probabilities]) * table["test"][rows]
        known = logs[:, table["known"][rows] > 0]
        return Message(
            "scores", bucket, Grams.of_numbers(all=logs.sum(axis=1), known=known.sum(axis=1))
        )

    def _prepared(self, table: Grams, known: np.ndarray) -> Grams:
        """With what the test text needs, or without it."""
        if self.whole:
            return table.with_values(tf=table["tf"], count=table["count"]).where(table["tf"] > 0)
        return table.with_values(**table.values, known=known.take(table.ids[:, -1]))

    def _needs_probability(self, table: Grams) -> np.ndarray:
        """Katz's backoff weights depend on the shorter probabilities; Kneser-Ney's do not."""
        if self.whole or not self.smoother.interpolates:
            return np.ones(len(table), bool)
        return table["test"] > 0

    def _unigram_probabilities(self, bigrams: Grams, words: Grams) -> np.ndarray:
        return self.smoother.unigram_probability(_by_word(words, "count")).take(bigrams.ids[:, 1])


def _by_word(table: Grams, name: str) -> np.ndarray:
    """A value of a table of words, indexed by word id."""
    values = np.zeros(len(table.words), table[name].dtype)
    values[table.ids[:, 0]] = table[name]
    return values
