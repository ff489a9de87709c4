"""The forecast's columns that have no interval, against the truth on the five shared corpora.

python -m benchmarks.forecast_lexicon
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.forecast_corpora import SHARED, as_pool
from benchmarks.inputs import shared
from lnre_spark.evaluation.running_counts import RunningCounts
from lnre_spark.evaluation.splits import ExperimentDesign, choose_samples, split
from lnre_spark.stats.forecast import forecast

FACTORS, LEXICONS, SAMPLES = (1, 10, 50), (1000, 10_000, 30_000), 8


def main() -> None:
    rows = []
    for corpus in SHARED:
        pool = as_pool(pq.read_table(shared(corpus))["text"])
        texts = pa.LargeListArray.from_arrays(pool.offsets, pool.ids)
        design = ExperimentDesign(SAMPLES, len(pool.ids) // 70, (*FACTORS, 65))
        for sample in choose_samples(pool.outline(), design)[0]:
            _, training, test = split(pool, sample, design)
            counts = RunningCounts(pool, training)
            counts.read_to(np.array([design.training]))
            sizes = design.sizes[:-1]
            ahead = {k: forecast(counts.spectra(), sizes, lexicon=k) for k in LEXICONS}
            tokens = texts.take(test).flatten().to_numpy()
            further = np.bincount(tokens[-10 * design.training :], minlength=pool.id_limit)
            for row, (factor, size) in enumerate(zip(FACTORS, sizes, strict=True)):
                tf = np.bincount(tokens[:size], minlength=pool.id_limit)
                ranked = np.argsort(-tf, kind="stable")
                for k, frame in ahead.items():
                    rate = 1 - further[ranked[:k][tf[ranked[:k]] > 0]].sum() / further.sum()
                    error = frame["lexicon_oov_rate"][row] / rate - 1
                    rows.append((f"OOV rate, lexicon of {k:,}", factor, corpus, error))
                for m in range(2, 6):
                    error = ahead[LEXICONS[0]][f"V{m}"][row] / (tf == m).sum() - 1
                    rows.append((f"V{m}", factor, corpus, error))
    errors = pd.DataFrame(rows, columns=["column", "factor", "corpus", "error"])
    rmse = (errors.set_index(["column", "factor", "corpus"]) ** 2).groupby(level=[0, 1, 2]).mean()
    print((100 * rmse**0.5).pivot_table("error", "column", "factor").round(1).to_string())


if __name__ == "__main__":
    main()
