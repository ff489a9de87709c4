from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real corpora and reference values beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the corpora and reference values in ../shared")
    return folder


@pytest.fixture(scope="session")
def spark():
    pytest.importorskip("pyspark")
    from lnre_spark.cli.session import embedded_session

    # A zone far from UTC shows up any date that depends on it.
    settings = {
        "spark.driver.memory": "2g",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.session.timeZone": "Pacific/Auckland",
    }
    with embedded_session(**settings) as session:
        yield session


@pytest.fixture(scope="session")
def news(tmp_path_factory):
    """The path of a small synthetic corpus with dates, sources and drifting topics."""
    from lnre_spark.text.synthetic import write_synthetic_corpus

    path = tmp_path_factory.mktemp("corpus") / "news.parquet"
    write_synthetic_corpus(path, documents=1200, mean_tokens=120)
    return str(path)
