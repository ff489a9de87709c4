"""What a job's function takes."""

import inspect
import pydoc

import pandas as pd
import pytest

import lnre_spark as lnre
from lnre_spark.analyses.common_settings import WithTestText
from lnre_spark.analyses.entry import job
from lnre_spark.analyses.jobs import JOBS
from lnre_spark.analyses.refresh import settings as refresh

FUNCTIONS = {name: "fit_file" if name == "fit" else name for name in JOBS}
NEEDED = {"productivity": {"by": "source"}, "refresh": {"store": "store"}}


@pytest.mark.parametrize("name", JOBS)
@pytest.mark.parametrize("wrong", [{"text": ["a"]}, ["a b"], None, 3], ids=type)
def test_what_is_no_corpus_is_refused(name, wrong):
    with pytest.raises(lnre.InputError, match="; give "):
        getattr(lnre, FUNCTIONS[name])(wrong, **NEEDED.get(name, {}))


def test_a_frame_or_a_path_is_read_as_a_corpus(spark, tmp_path):
    @job(WithTestText)
    def texts(corpus, settings):
        return [row.text for row in corpus.documents().collect()]

    frame = pd.DataFrame({"text": ["a b"]})
    frame.to_parquet(tmp_path / "a.parquet")
    assert texts(frame) == ["a b"]
    assert texts(spark.createDataFrame(frame)) == texts(corpus=tmp_path / "a.parquet") == ["a b"]
    with pytest.raises(lnre.InputError, match="check the path"):
        texts(tmp_path / "missing.parquet")


def test_keywords_go_over_a_corpus_s_own_options(spark):
    @job(refresh.Settings)
    def options(corpus, settings):
        return settings.corpus_options

    frame = spark.createDataFrame([("a",)], "body string")
    given = options(lnre.Corpus(frame, text="body", dedup=True), store="s", dedup=False)
    assert (given.text, given.dedup) == ("body", False)
    assert options(frame, store="s", text="body").text == "body"


def test_wrong_calls_name_their_cause():
    with pytest.raises(lnre.InputError, match="did you mean 'half_life'"):
        lnre.vocab("corpus", halflife="1y")
    with pytest.raises(lnre.InputError, match=r"missing.*'store'"):
        lnre.refresh("corpus")


def test_help_shows_keywords_defaults_and_limits():
    classes, by = (inspect.signature(lnre.productivity).parameters[n] for n in ("classes", "by"))
    assert (classes.kind, by.kind) == (by.POSITIONAL_OR_KEYWORD, by.KEYWORD_ONLY)
    shown = pydoc.plain(pydoc.render_doc(lnre.evaluate))
    assert "samples: 'int' = 20" in shown and "from 1 to 1,000" in " ".join(shown.split())
