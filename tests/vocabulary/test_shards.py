from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from lnre_spark.vocabulary import blocks, shards

ROWS = st.tuples(
    st.text("aé𝔸\0Z", min_size=1, max_size=3), st.integers(0, 5), st.integers(1, 2**33)
)


@given(st.lists(st.lists(ROWS, max_size=20), min_size=1, max_size=3), st.integers(1, 4))
def test_dealing_and_merging_keeps_every_count(tasks, shard_count):
    received, expected = defaultdict(list), Counter()
    for rows in tasks:
        words, cells, tf = zip((None, 0, 1), *rows, strict=True)
        columns = {"word": pa.array(words, pa.string()), "cell": cells, "tf": tf, "df": tf}
        batch = pa.RecordBatch.from_pydict(columns | {"tally": [1] + [0] * len(rows)})
        sent = (blocks.to_row(*keyed) for keyed in shards.dealt([batch], shard_count))
        for key, block in blocks.from_rows(sent):
            received[key].append(block)
        for word, cell, count in rows:
            expected[word, cell] += count

    sizes = shards.cell_sizes(shards.merged(shards.TALLIES, received.pop(shards.TALLIES)))
    assert sizes.sum().tolist()[:2] == [expected.total(), len(tasks)]
    found, all_words = {}, []
    for key, parts in received.items():
        shard = shards.Shard.of(shards.merged(key, parts), np.arange(6))
        words = shard.words.to_pylist()
        assert words == sorted(words) and (shard.tf != shard.df).nnz == 0
        found |= {(words[row], cell): count for (row, cell), count in shard.tf.todok().items()}
        all_words += words
    assert found == expected and len(all_words) == len(set(all_words))
