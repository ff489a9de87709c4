"""From complete n-gram counts to the small table that spectra are made of."""

import numpy as np

from lnre_spark.frequency.spectra import HAPAX_BUCKETS, JOINT_DF

_CELLS = 2 * HAPAX_BUCKETS  # for each tf: a cell per df, then one per bucket of those with df = 1


def frequency_classes(tf: np.ndarray, df: np.ndarray, witness: np.ndarray) -> dict[str, np.ndarray]:
    """`tf`, `df`, `bucket` and `types`, as `Spectra.from_classes` takes them."""
    common = df > JOINT_DF
    cells = np.where(df == 1, HAPAX_BUCKETS + witness, df * ~common)
    keys, types = np.unique(tf * _CELLS + cells, return_counts=True)
    tf, cells = np.divmod(keys, _CELLS)
    spread, spread_types = np.unique(df[common], return_counts=True)
    nothing = np.zeros_like(spread)
    return {
        "tf": np.r_[tf, nothing],
        "df": np.r_[np.where(cells >= HAPAX_BUCKETS, 1, cells), spread],
        "bucket": np.r_[cells % HAPAX_BUCKETS, nothing],
        "types": np.r_[types, spread_types],
    }
