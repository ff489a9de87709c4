from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lnre_spark.evaluation.pool import Pool
from lnre_spark.evaluation.running_counts import RunningCounts
from lnre_spark.stats.frequency.spectrum import Spectrum


@given(st.lists(st.lists(st.integers(0, 9), min_size=1, max_size=8), min_size=1), st.randoms())
def test_counts_match_a_plain_count_at_every_size(texts, random):
    numbers = np.arange(len(texts))
    offsets = np.cumsum([0, *map(len, texts)])
    pool = Pool(np.concatenate(texts).astype(np.int32), offsets, numbers, numbers, 10)
    order = random.sample(range(len(texts)), len(texts))
    stream = [(word, number) for number in order for word in texts[number]]
    counts = RunningCounts(pool, np.array(order))
    for size in sorted(random.choices(range(1, len(stream) + 1), k=3)):
        tf, df = (Counter(word for word, _ in each) for each in (stream[:size], set(stream[:size])))
        alone = [word for word in df if df[word] == 1]
        assert {name: value[0] for name, value in counts.read_to([size]).items()} == {
            "types": len(tf),
            "hapaxes": list(tf.values()).count(1),
            "document_hapaxes": len(alone),
            "oov_rate": sum(tf[word] for word in alone) / size,
        }
        assert counts.spectra().document == Spectrum.from_frequencies(list(df.values()), N=size)
        assert counts.spectra().documents == len({number for _, number in stream[:size]})
    with pytest.raises(ValueError, match="is not from"):
        counts.read_to([len(stream) + 1])
