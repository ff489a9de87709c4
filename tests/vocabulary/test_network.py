import numpy as np

from lnre_spark.vocabulary.network import fit_counts


def test_learns_a_mean_that_no_linear_model_has():
    random = np.random.default_rng(0)
    features = np.c_[random.normal(size=(20_000, 3)), np.zeros(20_000)].astype(np.float32)
    logs = 1 + features[:, 0] - np.abs(features[:, 1])  # a line would be 0.6 off
    exposures = random.choice([0.5, 2], len(logs))
    counts = random.poisson(exposures * np.exp(logs) * random.gamma(5, 0.2, len(logs))).astype(
        float
    )
    first, second = (fit_counts(features, counts, exposures, np.ones(len(logs))) for _ in range(2))
    assert np.sqrt(np.mean((np.log(first.predict(features)) - logs) ** 2)) < 0.1
    assert np.array_equal(first.predict(features), second.predict(features))
