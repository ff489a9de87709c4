import inspect

import pytest

import lnre_spark
from lnre_spark.analyses.common_settings import LIST_SIZE
from lnre_spark.cli import arguments
from lnre_spark.cli.arguments import JOBS, parse
from lnre_spark.corpus.options import NAMES
from lnre_spark.errors import InputError


def with_settings(tmp_path, text, *flags):
    (tmp_path / "job.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return parse(["profile", "--config", str(tmp_path / "job.toml"), *flags])[1]


def test_flags_win_over_a_settings_file_saved_on_windows(tmp_path):
    text = (
        "\ufeffcorpus = 'c'\r\nout = 'a'\r\nKeep_Case = true\r\ndedup = true\r\nat = ['2x', 5000]"
    )
    assert with_settings(tmp_path, text, "--out", "b", "--no-dedup") == {
        "corpus": "c",
        "out": "b",
        "keep_case": True,
        "dedup": False,
        "at": ["2x", "5000"],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tokeniser = 'words'", "did you mean tokenizer"),
        ("dedup = 'yes'", "true or false"),
        ("text = “body”", "not valid TOML.*line 1"),
        ("text = 'é'".encode("cp1252"), "save it as UTF-8"),
        ("text = 'a'".encode("utf-16"), "save it as UTF-8"),
        ("text =\xa0'a'", "line 1.*plain spaces"),
        ('out = "C:\\Users"', "line 1.*single quotes"),
        ("[profile]\ntext = 'a'", r"delete the line \[profile\]"),
        pytest.param("at = " + "9" * 5000, "not valid TOML", id="long number"),
        pytest.param("at = " + "[" * 5000, "not valid TOML", id="deep list"),
        pytest.param("#" * 1_000_001, "over 1,000,000 characters", id="long file"),
        ("at = nan", "job.toml: --at 'nan' is not a size"),
        ("tokenizer = 'bpe'", "job.toml: .*is unknown"),
    ],
)
def test_bad_settings_name_their_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        with_settings(tmp_path, text)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("profile c", "--out is required"),
        ("profile c --out o --dedupe", "did you mean --dedup"),
        ("profile a.parquet b.parquet --out o", "glob"),
        ("profil c", "invalid choice"),
    ],
)
def test_bad_arguments_name_their_cause(words, message):
    with pytest.raises(InputError, match=message):
        parse(words.split())


@pytest.mark.parametrize("job", [job for job in JOBS if job != "fit"])
def test_every_option_is_a_python_keyword(job):
    options = {action.dest for action in arguments._job_parser(job)._actions}
    keywords = inspect.signature(getattr(lnre_spark, job)).parameters
    assert options - {"help", "config", "out", "scratch", "engine", *NAMES} <= set(keywords)


def test_counts_as_people_type_them():
    assert {
        LIST_SIZE.read(text, "--size") for text in ("20000", "20,000", "20k", "2e4", "0.02M")
    } == {20_000}
    for text in ("20.000", "0", "-5", "1.5", "many"):
        with pytest.raises(InputError, match=r"whole number|ambiguous"):
            LIST_SIZE.read(text, "--size")
