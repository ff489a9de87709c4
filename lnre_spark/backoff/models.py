"""The backoff models of one training text under several cutoffs, all from one count."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame

from lnre_spark.backoff import export, tables
from lnre_spark.backoff.cutoffs import Cutoffs, model_bytes, setting_name
from lnre_spark.backoff.estimation import Estimator
from lnre_spark.backoff.smoothing import LARGEST_CLASS, Smoother
from lnre_spark.corpus.classes import spectra_from
from lnre_spark.corpus.partial import Counter
from lnre_spark.engine.blocks import Tables, map_to_blocks, only, parked, together
from lnre_spark.engine.exchange import for_each_partition
from lnre_spark.engine.partitions import Message, Partitions
from lnre_spark.engine.scratch import Scratch
from lnre_spark.engine.summaries import collect_summaries, unchanged
from lnre_spark.errors import no_words
from lnre_spark.files.paths import Location
from lnre_spark.stats.frequency.word_lists import unwritable
from lnre_spark.text.ngrams.grams import Grams
from lnre_spark.text.ngrams.rules import Rules

PLURALS = {1: "unigrams", 2: "bigrams", 3: "trigrams", 4: "fourgrams", 5: "fivegrams"}
_BUCKETS_PER_WORD_BUCKET = 4


class BackoffModels:
    """Counts the text at once. The tables stay on the cluster; only summaries are held here.

    Parameters
    ----------
    texts
        Frames of `text`. Where they have `is_test`, it marks the test text.
    tokens
        About how many they hold.

    Attributes
    ----------
    totals
        `documents`, `tokens`, `sentences`, `types`, `test_tokens`, `test_oov` and more.
    spectra
        By order from 2: of the training text's n-grams without sentence markers.
    """

    def __init__(
        self,
        texts: Sequence[DataFrame],
        rules: Rules,
        tokens: int,
        settings: Sequence[Cutoffs],
        smoothing: type[Smoother],
        scratch: Scratch,
    ) -> None:
        self.order, self.settings = rules.order, list(settings)
        self._buckets = Partitions.holding(tokens * rules.order)
        self._word_buckets = Partitions(-(-self._buckets.count // _BUCKETS_PER_WORD_BUCKET))
        rules = dataclasses.replace(rules, padded=True)
        park = partial(parked, scratch=scratch)
        self._count(texts, rules, smoothing.interpolates, park)
        if self.totals["unknown_tokens"] and self.totals["test_oov"] and rules.vocabulary is None:
            # The text itself holds <unk>, so new test words must find its n-grams: count again.
            unseen = _spelt(self._collect(self._words, "unseen")["unseen"])
            rules = dataclasses.replace(rules, unknown=unseen)
            self._count(texts, rules, smoothing.interpolates, park)

        classes = [
            self._sum(name, "types", LARGEST_CLASS + 1) for name in self._each("spectrum", 1)
        ]
        self.smoother = smoothing(classes, self.totals["unigram_total"])
        self._replies = only(self._words, "words")
        estimator = Estimator(self.smoother, self.settings, self._buckets, self._word_buckets)
        self._estimator = estimator
        if self.order > 1:
            bigrams = [only(self._grams, "grams2"), self._replies]
            sums = for_each_partition(bigrams, self._buckets, estimator.sum_bigrams, ["sums"])
            names = ["weights", "own_weights"]
            weights = for_each_partition([sums], self._word_buckets, estimator.weigh_words, names)
            self._weights = park(weights)

    def _count(
        self,
        texts: Sequence[DataFrame],
        rules: Rules,
        continuations: bool,
        park: Callable[[DataFrame], DataFrame],
    ) -> None:
        buckets, word_buckets, vocabulary = self._buckets, self._word_buckets, rules.vocabulary
        summaries = [
            "documents",
            *self._each("classes"),
            *self._each("spectrum"),
            *self._each("kept"),
        ]
        split = partial(
            tables.split_by_order,
            buckets=word_buckets,
            cutoffs=self.settings,
            continuations=continuations,
        )
        counted = [Counter(rules, buckets).over(text) for text in texts]
        names = [*summaries, *self._each("grams"), "word_parts"]
        self._grams = park(for_each_partition(counted, buckets, split, names, ["counts"]))

        def listed(batches: Iterable[object]) -> Iterator[Message]:
            return (each for _ in batches for each in tables.listed_words(vocabulary, word_buckets))

        once = self._grams.sparkSession.range(1, numPartitions=1)
        parts = [
            only(self._grams, "word_parts"),
            map_to_blocks(once, listed, ["word_parts"]),
        ]
        small = ["totals", "spectrum1", "spaced"]
        names = [*small, "grams1", "words", "unseen"]
        self._words = park(
            for_each_partition(
                parts, word_buckets, partial(tables.add_up_words, partitions=buckets), names
            )
        )

        both = together([only(self._grams, *summaries), only(self._words, *small)])
        self._summaries = found = self._collect(both, *summaries, *small)
        tallies = found.get("documents")
        self.spectra = {
            k: spectra_from(found.get(f"classes{k}"), tallies, k) for k in range(2, self.order + 1)
        }
        self.totals = {name: int(column.sum()) for name, column in found["totals"].values.items()}
        for name, side in (("tokens", "training"), ("test_tokens", "test")):
            if not self.totals[name]:
                raise no_words(f"the {side} text")
        self.totals["documents"] = spectra_from(None, tallies, 1).documents

    def _collect(self, frame: DataFrame, *names: str) -> Tables:
        return collect_summaries(frame, dict.fromkeys(names, unchanged), Partitions(1))

    def sizes(self, cutoffs: Cutoffs) -> list[int]:
        """The number of entries of each order, those with markers included."""
        return [self.totals["unigrams"], *self._kept(cutoffs, "ngrams")]

    def evaluate(self) -> pd.DataFrame:
        """A row per setting: its n-grams, coverage, perplexities and bytes."""
        scored = self._estimated(self._estimator, ["scores"])
        self._summaries |= self._collect(scored, "scores")
        logs = {name: self._sum("scores", name, len(self.settings)) for name in ("known", "all")}
        words, oov = self.totals["test_tokens"], self.totals["test_oov"]
        events, shown = words + self.totals["test_sentences"], max(self.order, 3)
        rows = []
        for row, cutoffs in enumerate(self.settings):
            sizes = self.sizes(cutoffs)
            # A word that ends a kept n-gram also ends the kept suffixes of that n-gram.
            at_least = [words - oov, *self._kept(cutoffs, "covered"), 0, 0, 0]
            shares = -100 * np.diff(at_least) / words + 0.0
            rows.append(
                {"cutoffs": setting_name(cutoffs)}
                | {PLURALS[k]: [*sizes, 0, 0][k - 1] for k in range(2, shown + 1)}
                | {f"pct_{k}g": shares[k - 1] for k in range(shown, 0, -1)}
                | {
                    "pct_oov": 100 * oov / words,
                    # Rounded, as the last bits depend on the order of the sums.
                    "perplexity": round(10 ** (-logs["known"][row] / (events - oov)), 6),
                    "perplexity_with_oov": round(10 ** (-logs["all"][row] / events), 6),
                    "unigrams": sizes[0],
                    "bytes": model_bytes(sizes),
                }
            )
        return pd.DataFrame(rows)

    def check_writable(self, path: Location) -> None:
        """Refuse a word that holds white space, which ends a word in these formats."""
        if "spaced" in self._summaries:
            raise unwritable(min(_spelt(self._summaries["spaced"])), path)

    def write_arpa(self, cutoffs: Cutoffs, path: Location) -> None:
        """Write the model with one of the `settings`."""
        self.check_writable(path)
        estimator = dataclasses.replace(self._estimator, settings=[cutoffs], whole=True)
        sizes = "".join(f"ngram {k}={n}\n" for k, n in enumerate(self.sizes(cutoffs), start=1))
        headings = [f"\n\\{k}-grams:\n" for k in range(1, self.order + 1)]
        headings[0] = f"\\data\\\n{sizes}{headings[0]}"
        export.write_sections(self._arpa_lines(estimator), headings, "\n\\end\\\n", path)

    def write_counts(self, path: Location) -> None:
        """Write the n-grams of all orders with their counts, as SRILM's `ngram-count -write`."""
        self.check_writable(path)
        frames = [only(self._words, "grams1"), *self._longer_grams()]
        step = partial(export.count_lines, sentences=self.totals["sentences"])
        lines = for_each_partition(frames, self._buckets, step, self._each("lines", 1))
        export.write_sections(lines, [""] * self.order, "", path)

    def _estimated(self, estimator: Estimator, names: list[str]) -> DataFrame:
        short = self._short(estimator, names)
        if self.order < 3:
            return short
        return for_each_partition([short], self._buckets, estimator.estimate_long, names)

    def _short(self, estimator: Estimator, names: list[str]) -> DataFrame:
        frames = [only(self._words, "grams1")] if estimator.whole or self.order == 1 else []
        if self.order > 1:
            weights = self._weights if estimator.whole else only(self._weights, "weights")
            frames += [*self._longer_grams(), self._replies, weights]
        names = [*names, *self._each("grams", 3)]
        return for_each_partition(frames, self._buckets, estimator.estimate_short, names)

    def _arpa_lines(self, estimator: Estimator) -> DataFrame:
        buckets, names = self._buckets, [*self._each("entries", 1), *self._each("backoffs", 1)]

        def rejoin(bucket: int, found: Tables) -> Iterator[Message]:
            return export.beside_backoffs(estimator.estimate_long(bucket, found), buckets)

        def finish(bucket: int, found: Tables) -> Iterator[Message]:
            done = {name: table for name, _, table, _ in estimator.estimate_long(bucket, found)}
            return export.arpa_lines(bucket, done)

        entries = self._short(estimator, names)
        if self.order > 3:  # a trigram's probability and backoff weight arise in different buckets
            entries = for_each_partition([entries], buckets, rejoin, names)
        return for_each_partition([entries], buckets, finish, self._each("lines", 1))

    def _longer_grams(self) -> list[DataFrame]:
        return [only(self._grams, *self._each("grams"))] if self.order > 1 else []

    def _each(self, name: str, first: int = 2) -> list[str]:
        return [f"{name}{k}" for k in range(first, self.order + 1)]

    def _sum(self, table: str, column: str, length: int) -> np.ndarray:
        """Over the buckets, each of which gave `length` rows."""
        return self._summaries[table][column].reshape(-1, length).sum(axis=0)

    def _kept(self, cutoffs: Cutoffs, column: str) -> list[int]:
        row, rows = self.settings.index(cutoffs), len(self.settings)
        return [int(self._sum(name, column, rows)[row]) for name in self._each("kept")]


def _spelt(words: Grams) -> list[str]:
    return words.words.take(words.ids[:, 0]).to_pylist()
