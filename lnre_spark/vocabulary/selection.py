"""From a ranking to the words themselves."""

from collections.abc import Iterator, Sequence

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from lnre_spark.corpus.corpus import Corpus
from lnre_spark.vocabulary.blocks import Arrays, best_of
from lnre_spark.vocabulary.choice import Plan, choose
from lnre_spark.vocabulary.coverage import best_rows, depth_in_shard
from lnre_spark.vocabulary.folds import training_folds
from lnre_spark.vocabulary.lists import first_scores
from lnre_spark.vocabulary.recipes import Ranking
from lnre_spark.vocabulary.request import Request
from lnre_spark.vocabulary.shards import Shard
from lnre_spark.vocabulary.survey import survey
from lnre_spark.vocabulary.table import WordTable, collect


def default_list(corpus: Corpus, size: int) -> list[str]:
    """The list of the `vocab` job, without its trial. It is shorter if the words run out."""
    found, request = survey(corpus, None, None, needs_test=False), Request("auto")
    table = found.count(request.grid(found))
    choice = choose(table, Plan(training_folds(table), None), request.kind, size)
    return best_words(table, choice.final, size)


def best_words(table: WordTable, ranking: Ranking, size: int) -> list[str]:
    lists = ranking.lists(table, table.grid.test_period)
    depth = depth_in_shard(size, table.shard_count)

    def nominate(shard: Shard) -> Iterator[tuple[int, Arrays]]:
        scores = first_scores(lists, shard)
        rows = best_rows(scores, depth)
        yield 0, {"word": shard.words.take(rows), "score": scores[rows]}

    return best_of(collect(table.ask(nominate))[0], "score", size)["word"].to_pylist()


def ranked_words(table: WordTable, ranking: Ranking) -> DataFrame:
    """`rank`, `word`, `score`, `tf` and `df`, for every word of the training text."""
    lists, training = ranking.lists(table, table.grid.test_period), table.is_training.astype(float)

    def columns(shard: Shard) -> dict[str, np.ndarray]:
        tf, df = ((counts @ training).astype(np.int64) for counts in (shard.tf, shard.df))
        return {"score": first_scores(lists, shard), "tf": tf, "df": df}

    scored = table.words(columns, "score double, tf long, df long").where(F.col("score") > 0)
    # One task sorts all words, spilling as it needs. Its ids count from 0.
    ordered = scored.repartition(1).sortWithinPartitions(F.desc("score"), "word")
    return ordered.selectExpr("int(monotonically_increasing_id() + 1) as rank", "*")


def including(ranked: Sequence[str], required: Sequence[str], size: int | None) -> list[str]:
    """`ranked`, then the `required` words that it lacks. To keep `size`, they push others out."""
    words = list(dict.fromkeys([*ranked, *required]))
    needed = set(required)
    optional = [word for word in words if word not in needed]
    dropped = set() if size is None else set(optional[size - len(needed) :])
    return [word for word in words if word not in dropped]
