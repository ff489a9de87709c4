import numpy as np
import pyarrow as pa
import pytest

from lnre_spark.backoff.links import level_below, linked
from lnre_spark.text.counting import contexts
from lnre_spark.text.tables.grams import Grams

TRIGRAMS = sorted({(f"a{n % 7}", f"b{n % 31}", f"c{n % 12}") for n in range(900)})
OWN = sorted({gram[1:] for gram in TRIGRAMS[::2]} | {("b0", "alone")})


def spelt(table):
    return [tuple(name.split()) for name in table.names(escaped=False).to_pylist()]


def level_in_any_order(seed):
    """The dictionary and the rows come as they may from a shuffle."""
    random = np.random.default_rng(seed)
    words = random.permutation(sorted({word for gram in TRIGRAMS + OWN for word in gram})).tolist()
    dictionary = Grams.of_words(pa.array(words)).words

    def table(grams):
        ids = [[words.index(word) for word in gram] for gram in grams]
        return Grams(dictionary, random.permutation(np.array(ids, np.int32)), {})

    own, longer = table(OWN), table(TRIGRAMS)
    is_shared = np.array([first < "b2" for first, _ in spelt(own)])
    counted = longer.with_values(before=np.ones(len(longer), bool))
    level, (suffix,) = level_below(own, is_shared, [counted])
    return level, linked(longer, suffix)


def test_links_name_each_ngrams_suffix():
    level, longer = level_in_any_order(0)
    assert all(map(len, level))
    shorter = [gram for table in level for gram in spelt(table)]
    assert [shorter[row] for row in longer["suffix"]] == [gram[1:] for gram in spelt(longer)]
    assert sorted(spelt(level.shared) + spelt(level.local)) == OWN
    before = np.concatenate([table["before"] for table in level]).tolist()
    assert before == [sum(gram[1:] == suffix for gram in TRIGRAMS) for suffix in shorter]


@pytest.mark.parametrize("hashes", [2**64 - 1, 5], ids=["distinct", "colliding"])
def test_a_partition_that_is_computed_again_numbers_its_rows_alike(monkeypatch, hashes):
    hash_rows = contexts.hash_rows
    monkeypatch.setattr(contexts, "hash_rows", lambda *given: hash_rows(*given) % np.uint64(hashes))
    (first, _), (second, _) = level_in_any_order(1), level_in_any_order(2)
    assert spelt(first.shared) == spelt(second.shared)
    assert spelt(first.borrowed) == spelt(second.borrowed)
