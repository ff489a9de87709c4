from collections import Counter

import numpy as np
import pytest

from lnre_spark.stats.frequency.spectra import Spectra


@pytest.fixture(scope="session")
def count():
    """The spectra of lists of tokens, counted plainly."""

    def spectra(documents, **facts):
        tf, df, where = Counter(), Counter(), {}
        for number, document in enumerate(documents):
            tf.update(document)
            df.update(set(document))
            where |= dict.fromkeys(document, number)
        hashes = np.random.default_rng(0).integers(1 << 30, size=len(documents))
        columns = ([each[word] for word in tf] for each in (tf, df, where))
        *counts, numbers = columns
        return Spectra.from_counts(*counts, hashes[numbers], documents=len(documents), **facts)

    return spectra


@pytest.fixture(scope="session")
def documents():
    """Synthetic: 4,000 documents of 200 tokens from a Zipfian population, with echoes."""
    random = np.random.default_rng(0)
    words = (10 * random.pareto(1, (4000, 200))).astype(int)
    words[:, 160:] = np.take_along_axis(words, random.integers(160, size=(4000, 40)), axis=1)
    return words.tolist()


@pytest.fixture(scope="session")
def spectra(count, documents):
    return count(documents[:400])
