"""format-1/ was written once, from the synthetic text below. Never write it again."""

import shutil
from pathlib import Path

import pytest

from lnre_spark.errors import InputError
from lnre_spark.formats import columns
from lnre_spark.store.stored import is_store, open_store
from tests.store.helpers import advance, assert_holds, row, write

FORMAT_1 = Path(__file__).with_name("format-1")
OPTIONS = {"tokenizer": "whitespace", "dedup": True}  # whatever Python's Unicode version
FIRST_RUN = {
    "a": [row("ba ba do ki", 1, "synthetic-wire"), row("do lu mé", 2), row("ba zo"), row("")],
    "b": [row("gone ba", 2, "synthetic-wire")],
}
SECOND_RUN = {"a": FIRST_RUN["a"], "c": [row("ki ki nu", 3, "synthetic-daily")]}


def test_a_store_of_format_1_opens(spark):
    assert is_store(FORMAT_1)
    assert_holds(spark, FORMAT_1, [*SECOND_RUN["a"], *SECOND_RUN["c"]])
    stored = open_store(spark, FORMAT_1)
    assert stored.spectra().token.N == 12


@pytest.mark.slow
def test_a_store_of_format_1_can_be_refreshed(spark, tmp_path):
    from lnre_spark.analyses.refresh.run import refresh

    store = shutil.copytree(FORMAT_1, tmp_path / "store")
    rows = [*SECOND_RUN["c"], row("ba pe", 4)]
    write(tmp_path / "corpus/d.parquet", *rows)
    result = refresh(tmp_path / "corpus", store=store, spark=spark, **OPTIONS)
    assert result.history["tokens"].tolist() == [11, 12, 5]
    assert_holds(spark, store, rows)


def test_what_needs_the_text_is_refused(spark, tmp_path):
    stored = open_store(spark, FORMAT_1)
    with pytest.raises(InputError, match="needs the text"):
        stored.spectra(order=2)
    with pytest.raises(InputError, match="not by 'author'"):
        stored.word_counts(["author"])
    with pytest.raises(InputError, match="counted without where="):
        open_store(spark, FORMAT_1, where="source = 'x'")
    with pytest.raises(InputError, match="there is no store"):
        open_store(spark, tmp_path)


def test_stored_sources_lose_their_outer_spaces(spark, tmp_path, monkeypatch):
    write(
        tmp_path / "corpus/a.parquet",
        row("ba", 1, " wire"),
        row("ba", 1, "wire"),
        row("do", 1, " "),
    )
    with monkeypatch.context() as patch:
        patch.setattr(columns, "trimmed", lambda source: source)
        advance(spark, tmp_path / "corpus", tmp_path / "store")
    assert_holds(spark, tmp_path / "store", [*[row("ba", 1, "wire")] * 2, row("do", 1)])
