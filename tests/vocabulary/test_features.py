import numpy as np
import pyarrow as pa
import pytest
from scipy import sparse

from lnre_spark.vocabulary.features import Past
from lnre_spark.vocabulary.shards import Shard

PAST = Past(np.array([0, 1, 1, -1]), np.array([0, 0, 1, -1]), np.array([0.75, 0.25]), dated=True)


def shard(counts):
    tf = sparse.csr_matrix(np.array(counts, float))
    return Shard(pa.array(["old", "new-1", "both"], pa.large_string()), tf, tf.sign())


def test_text_after_the_origin_changes_nothing():
    before = shard([[4, 0, 0, 0], [0, 2, 1, 0], [1, 0, 5, 0]])
    after = shard([[4, 0, 0, 9], [0, 2, 1, 9], [1, 0, 5, 9]])
    assert np.array_equal(PAST.features(before), PAST.features(after))
    assert np.array_equal(PAST.level(before), PAST.level(after))


def test_a_words_features_do_not_depend_on_its_neighbours():
    words = shard([[4, 0, 0, 0], [0, 2, 1, 0], [1, 0, 5, 0]])
    alone = np.vstack([PAST.features(words.take(np.array([row]))) for row in range(3)])
    assert PAST.features(words) == pytest.approx(alone)
