import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lnre_spark.stats.frequency.spectra import HAPAX_BUCKETS, JOINT_DF, Spectra
from lnre_spark.stats.frequency.spectrum import Spectrum


def test_counts_by_hand():
    # "a a b" and "a c c", in buckets 3 and 7
    spectra = Spectra.from_counts([3, 1, 2], [2, 1, 1], [-1, 3, 7 - HAPAX_BUCKETS], documents=2)
    assert spectra.token == Spectrum([1, 2, 3], [1, 1, 1])
    assert spectra.document == Spectrum([1, 2], [2, 1], N=6)
    assert list(zip(*spectra.joint, strict=True)) == [(1, 1, 1), (2, 1, 1), (3, 2, 1)]
    assert np.flatnonzero(spectra.hapaxes_by_bucket).tolist() == [3, 7]
    assert "tokens 6, types 3, hapaxes 1, document hapaxes 2" in repr(spectra)
    assert "Document hapaxes" in spectra._repr_html_()
    with pytest.raises(ValueError, match="read-only"):
        spectra.joint.types[0] = 9


@given(st.lists(st.tuples(st.integers(1, 2 * JOINT_DF), st.integers(0, 9), st.integers(0, 999))))
def test_the_compact_table_loses_nothing(words):
    df, echoes, bucket = np.array(words, dtype=int).reshape(-1, 3).T
    tf, rows = df + echoes, []
    for word in zip(tf, df, bucket, strict=True):
        rows += [word] if word[1] <= JOINT_DF else [(word[0], 0, -1), (0, word[1], -1)]
    columns = np.array(rows, dtype=int).reshape(-1, 3).T
    spectra = Spectra.from_classes(*columns, np.ones(len(rows)), documents=200)
    assert spectra.token == Spectrum.from_frequencies(tf)
    assert spectra.document == Spectrum.from_frequencies(df, N=tf.sum())
    assert spectra.joint.tf @ spectra.joint.types == tf[df <= JOINT_DF].sum()
    assert spectra.hapaxes_by_bucket.sum() == (df == 1).sum()
