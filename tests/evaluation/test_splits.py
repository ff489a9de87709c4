import numpy as np
import pytest
from scipy import stats

from lnre_spark.errors import InputError
from lnre_spark.evaluation.pool import Pool
from lnre_spark.evaluation.scrambling import scrambled
from lnre_spark.evaluation.splits import ExperimentDesign, SampleParts, choose_samples, split


def choose_splits(pool, design):
    samples, overlapping = choose_samples(pool.outline(), design)
    return (split(pool, sample, design) for sample in samples), overlapping


@pytest.fixture
def pool():
    random = np.random.default_rng(0)
    offsets = np.r_[0, np.cumsum(random.integers(1, 100, 1000))]
    ids = np.arange(offsets[-1], dtype=np.int32)
    return Pool(ids, offsets, np.arange(1000), random.integers(50, size=1000), len(ids))


@pytest.mark.parametrize("chronological", [False, True])
@pytest.mark.parametrize("samples, overlap", [(5, False), (20, True)])
def test_parts_are_full_and_share_no_document(pool, samples, overlap, chronological):
    splits, overlapping = choose_splits(
        pool, ExperimentDesign(samples, 1000, (1, 3), chronological)
    )
    used = []
    for _, training, test in splits:
        assert pool.lengths(training[:-1]).sum() < 1000 <= pool.lengths(training).sum()
        assert 3000 <= pool.lengths(test).sum() < 3300
        assert not set(training) & set(test)
        assert (pool.days[training].max() <= pool.days[test].min()) == chronological
        used.append(frozenset([*training, *test]))
    assert len(set(used)) == samples
    assert overlapping == overlap == (len(frozenset.union(*used)) < sum(map(len, used)))


def test_the_seed_alone_decides(pool):
    backwards = Pool(
        pool.ids, pool.offsets[-1] - pool.offsets[::-1], pool.hashes[::-1], pool.days, 0
    )

    def first(pool, seed):
        return pool.hashes[
            next(choose_splits(pool, ExperimentDesign(1, 500, (1,), seed=seed))[0]).test
        ]

    assert first(pool, 1).tolist() == first(backwards, 1).tolist() != first(pool, 2).tolist()


def test_scrambling_keeps_the_tokens_and_the_lengths(pool):
    parts = next(choose_splits(pool, ExperimentDesign(1, 500, (2,)))[0])
    mixed = scrambled(parts, np.random.default_rng(0))
    tokens = np.concatenate([np.arange(*pool.offsets[[n, n + 1]]) for n in np.r_[parts[1:]]])
    assert sorted(mixed.pool.ids) == sorted(tokens)
    assert (mixed.pool.ids == tokens).mean() < 0.01
    assert mixed.pool.lengths(mixed.test).tolist() == pool.lengths(parts.test).tolist()


@pytest.mark.parametrize("documents", [82, 130, 3000])
def test_scrambled_neighbours_land_as_far_apart_as_chance_has_it(documents):
    numbers, count = np.arange(documents), 100 * documents
    pool = Pool(np.arange(count, dtype=np.int32), np.arange(0, count + 1, 100), numbers, numbers, 0)
    for seed in range(5):
        mixed = scrambled(SampleParts(pool, numbers[:1], numbers[1:]), np.random.default_rng(seed))
        tenths = np.argsort(mixed.pool.ids) * 10 // count
        for lag in (1, 2, 64, 1024):
            pairs = np.bincount(10 * tenths[:-lag] + tenths[lag:], minlength=100)
            assert stats.chisquare(pairs).pvalue > 1e-6


@pytest.mark.parametrize("chronological", [False, True])
def test_copies_stay_in_one_sample_and_on_one_side(pool, chronological):
    hashes = np.arange(1000) // 4
    copies = Pool(pool.ids, np.arange(0, 10_001, 10), hashes, pool.days, pool.id_limit)
    splits, overlapping = choose_splits(copies, ExperimentDesign(4, 250, (2,), chronological))
    parts = [part for each in splits for part in (each.training, each.test)]
    assert not overlapping
    assert sum(len(set(hashes[part])) for part in parts) == len(set(hashes[np.concatenate(parts)]))
    assert all(len(test) >= 50 for test in parts[1::2])


def test_too_little_text_is_refused(pool):
    with pytest.raises(InputError, match="lower training="):
        list(choose_splits(pool, ExperimentDesign(2, 20_000, (3,)))[0])
