import datetime
from collections import Counter

import pyarrow.parquet as pq
import pytest

from lnre_spark.corpus.corpus import Corpus
from lnre_spark.corpus.growth import observed_growth
from lnre_spark.errors import InputError


def test_equals_a_count_of_the_sorted_text(spark, news):
    rows = sorted(pq.read_table(news).to_pylist(), key=lambda row: row["date"])
    tokens = [token for row in rows for token in row["text"].split()]
    growth = observed_growth(Corpus.read(spark, news, tokenizer="whitespace"), steps=7)
    assert growth.observed.N / len(tokens) * 7 == pytest.approx(range(1, 8), abs=0.2)
    for n, V, V1 in growth.observed.to_pandas().itertuples(index=False):
        counts = list(Counter(tokens[:n]).values())
        assert (len(counts), counts.count(1)) == (V, V1)
    assert growth.interpolated.V[-1] == growth.shuffled_documents.V[-1] == growth.observed.V[-1]
    assert growth.interpolated.V[0] > growth.shuffled_documents.V[0] > growth.observed.V[0]
    assert "In date order" in growth._repr_html_()


def test_ids_sort_by_their_numbers_and_the_rest_comes_last(spark):
    day = datetime.date(2024, 1, 1)
    rows = [("d10", "c c c", day), (None, "a d", None), ("d2", "a b", day), ("d9", "", day)]
    corpus = Corpus(spark.createDataFrame(rows, "id string, text string, date date"), id="id")
    by_id = observed_growth(corpus, order="id").observed.to_pandas()
    assert by_id.to_numpy().tolist() == [[2, 2, 2], [5, 3, 2], [7, 4, 2]]
    with pytest.raises(InputError, match="name a column with date= or id="):
        observed_growth(corpus.changed(id=None), order="id")
