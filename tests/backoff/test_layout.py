from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa
import pytest

from lnre_spark.backoff import survey
from lnre_spark.backoff.layout import Layout
from lnre_spark.backoff.survey import sample_contexts, seen_often
from lnre_spark.backoff.tables import Tabulator
from lnre_spark.engine.partitions import Partitions
from lnre_spark.text.counting.rules import Rules
from lnre_spark.text.tables.blocks import from_blocks, to_block
from lnre_spark.text.tables.grams import Grams
from lnre_spark.text.tokenizer import Tokenizer

PARTITIONS = 16


def received(messages):
    blocks = defaultdict(lambda: defaultdict(list))
    for name, partition, rows, _ in messages:
        blocks[partition][name].append(to_block(rows))
    return {partition: from_blocks(each) for partition, each in blocks.items()}


def largest_share(tables):
    rows = Counter()
    for partition, found in tables.items():
        rows[partition] += sum(len(table) for table in found.values() if table.order)
    return max(rows.values()) / rows.total()


@pytest.mark.parametrize("phrase", [["of", "the"], ["of"] * 5])
def test_a_frequent_phrase_fills_no_partition(phrase):
    sentences = [[f"a{n}", f"b{n}", *phrase, f"c{n}", f"d{n}"] for n in range(4000)]
    batch = pa.record_batch(
        [pa.array([sentences]), [0], [1.0]], ["text", "document_hash", "chance"]
    )
    rules = Rules(Tokenizer(), 5, padded=True)
    sample = sample_contexts(iter([batch]), rules=rules, gap=10, partitions=Partitions(1))
    found = received(seen_often(0, received(sample)[0]))[0]["frequent"]["context"]

    def shares(frequent):
        homes = Layout(PARTITIONS, frequent=frequent, order=5)
        steps = Tabulator(rules, homes, [(0, 0, 0, 0)], True)

        def after(step, tables):
            return received(homes.delivered(m for part in tables.items() for m in step(*part)))

        counts = received(steps.count(iter([batch])))
        first = largest_share(counts)
        added = after(steps.add_up, counts)
        return first, largest_share(added), largest_share(after(steps.share, added))

    assert max(shares(found)) < 1.3 / PARTITIONS
    assert max(shares(np.zeros(0, np.int64))) > 2 / PARTITIONS


@pytest.mark.slow
def test_a_sample_of_short_documents_finds_the_frequent_pair_and_the_size(spark, monkeypatch):
    sentence = "concat('a', id, ' of the b', id, ' c', id, ' d', id)"
    texts = spark.range(200_000, numPartitions=2).selectExpr(f"{sentence} as text")
    sizes = []
    monkeypatch.setattr(survey, "FREQUENT_WORDS", 48_000)
    monkeypatch.setattr(Layout, "holding", lambda words: sizes.append(words) or Layout(4))
    found = survey.choose_layout([texts], Rules(Tokenizer(), 3, padded=True), 1_000_000)
    assert sizes == [pytest.approx(3 * 8 * 200_000, rel=0.1)]  # six words and two markers
    words = Grams.of_words(pa.array(["of", "the", "a7", "b7"])).words
    trigrams = Grams(words, np.array([[0, 1, 3], [2, 0, 1], [1, 3, 2]], np.int32), {})
    assert found.frequent_words(trigrams).tolist() == [2, 1, 0]
