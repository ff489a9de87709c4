"""Word lists and OOV counts written plainly, and synthetic corpora with planted effects."""

import datetime
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from lnre_spark import Corpus
from lnre_spark.text.tables.grams import Grams
from lnre_spark.vocabulary.word_counts import WordCounts, arranged


def word_counts(counts, slices):
    """From a count for each word and slice, as they come back from a block."""
    names = pa.array([str(each) for key in counts for each in key]).dictionary_encode()
    ids, tf = names.indices.to_numpy().reshape(-1, 2).copy(), np.array(list(counts.values()))
    table = Grams(Grams.of_words(names.dictionary).words, ids, {"tf": tf, "df": tf})
    codes = np.arange(slices)
    return WordCounts.from_block(0, WordCounts(0, arranged(table), codes).to_block(), codes)


def read(spark, path, **options):
    return Corpus.read(spark, path, tokenizer="whitespace", **options)


def counted(rows, weight=lambda row: 1):
    counts = Counter()
    for row in rows:
        for word in row["text"].split():
            counts[word] += weight(row)
    return counts


def ranked(counts):
    return sorted((w for w in counts if counts[w] > 0), key=lambda word: (-counts[word], word))


def missed(words, rows):
    listed = set(words)
    return sum(count for word, count in counted(rows).items() if word not in listed)


def rate(words, rows):
    return missed(words, rows) / missed([], rows)


def planted(documents=2000, season=0.0, drift=0.0, source=0.0, seed=0):
    """Six years of Zipfian text; those shares of it are a month's, year's or source's own."""
    random = np.random.default_rng(seed)
    rows = []
    for day in np.sort(random.integers(6 * 365, size=documents)).tolist():
        date = datetime.date(2018, 1, 1) + datetime.timedelta(day)
        origin = "a" if day > 5 * 365 else "abc"[random.integers(3)]
        own = ["w", f"m{date.month}-", f"y{date.year}-", f"s{origin}-"]
        kinds = random.choice(4, 100, p=[1 - season - drift - source, season, drift, source])
        ranks = (np.where(kinds == 0, 30, 10) * random.pareto(1.0, 100)).astype(int)
        text = " ".join(f"{own[kind]}{rank}" for kind, rank in zip(kinds, ranks, strict=True))
        rows.append({"text": text, "date": date, "source": origin})
    return rows


def written(rows, folder, name="corpus", leave_out=()):
    table = pa.Table.from_pylist(rows).drop(list(leave_out))
    pq.write_table(table, folder / f"{name}.parquet")
    return str(folder / f"{name}.parquet")


def newest_date(rows):
    """The latest date from which on there are 5% of the dated tokens."""
    tokens = Counter()
    for row in rows:
        if row["date"]:
            tokens[row["date"]] += len(row["text"].split())
    so_far = 0
    for date in sorted(tokens, reverse=True):
        if (so_far := so_far + tokens[date]) * 20 >= tokens.total():
            return date
