import pytest

from lnre_spark.files.secrets import tells_a_secret, without_secrets


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("ftp://me:hunter2@127.0.0.1:21/c", "ftp://***@127.0.0.1:21/c"),
        ("ftp://me:1234@host/c", "ftp://***@host/c"),
        ("sftp://me@work.org:hun ter2@host/c", "sftp://***@host/c"),
        ("s3a://AKIA:hun/t@er+2@bucket/c", "s3a://***@bucket/c"),
        ("https://hunter2@host/c.parquet", "https://***@host/c.parquet"),
        ("abfss://me:hunter2@account/c", "abfss://***@account/c"),
        ("https://host/c.csv?X-Amz-Signature=hunter2&b=1", "https://host/c.csv?***"),
        ("https://host/c.csv?hunter2", "https://host/c.csv?***"),
        ("https://host/my file.csv?sv=1&sig=hunter2", "https://host/my file.csv?sv=1&sig=***"),
        ("abfs://box@account/c?sv=1&sig=hunter2%3D", "abfs://box@account/c?***"),
        ("zip://*.txt::ftp://me:hunter2@host/c.zip", "zip://*.txt::ftp://***@host/c.zip"),
        ("a://u:hunter2@h/x?t=hunter2::b://u:hunter2@h/y", "a://***@h/x?***::b://***@h/y"),
        ("https://host/c#access_token=hunter2", "https://host/c#access_token=***"),
        ("sc://host:443/;token=hunter2;user_id=me", "sc://host:443/;token=***"),
        ("spark.hadoop.fs.s3a.secret.key=hunter2", "spark.hadoop.fs.s3a.secret.key=***"),
        ("aes_decrypt(unhex(body), 'hunter2')", "aes_decrypt(unhex(body), '***')"),
        (
            "cannot open https://h/c?t=hunter2: gone; retry",
            "cannot open https://h/c?***: gone; retry",
        ),
        ("404, url='http://h/c?t=hunter2'", "404, url='http://h/c?***'"),
    ],
)
def test_a_secret_is_masked_and_the_rest_stays(given, shown):
    assert without_secrets(given) == shown == without_secrets(shown)


@pytest.mark.parametrize(
    "text",
    [
        "abfss://box@account.dfs.core.windows.net/news",
        "s3a://bucket/year=202?/token=the/part-?.parquet",
        "hdfs://namenode:8020/user/me@work.org/news",
        "hf://datasets/owner/name@main/train.parquet",
        "file:///home/me@work.org/news-2024-01-01T10:00:00.parquet",
        "token = 'the' and key='a'",
        "^(un|re)?.+able$",
    ],
)
def test_what_is_no_secret_stays(text):
    assert without_secrets(text) == text


def test_a_secret_is_found_anywhere_in_a_chain_of_errors():
    outer, inner = ValueError("cannot read"), OSError("ftp://host/c")
    outer.__context__, inner.__cause__ = inner, outer
    assert not tells_a_secret(outer)
    inner.__context__ = FileNotFoundError("ftp://me:hunter2@host/c")
    assert tells_a_secret(outer)
