import numpy as np
import pytest
from scipy import sparse

from lnre_spark.vocabulary.mixture import likeliest_weights


def test_recovers_the_weights_of_a_known_mixture():
    chances = np.random.default_rng(0).dirichlet(np.full(300, 0.3), 3).T
    counts = 1e6 * chances @ [0.7, 0.3, 0]
    found = likeliest_weights(sparse.csr_matrix(chances), counts)
    assert found == pytest.approx([0.7, 0.3, 0], abs=0.002)
