import logging
import re

import pytest

from lnre_spark import Corpus, InputError

ROW = """
select array(1, 20, 1) input_ids,
       array(struct('user' role, 'How are you today?' content), struct('bot' role, 'Fine.' content))
           messages,
       array(array('How are you today?', 'Fine.')) turns,
       array('今日は、元気ですか。') japanese,
       array('we', 'love', 'New York', 'in', 'May') tokens
"""
CHAT = "How are you today?\n\nFine."


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("input_ids", ["1", "20", "1"]),
        ("messages", CHAT),
        ("messages.content", CHAT),
        ("turns", CHAT),
        ("japanese", "今日は、元気ですか。"),
    ],
)
def test_what_is_not_text_gets_advice_that_works(spark, given, expected):
    with pytest.raises(InputError) as caught:
        Corpus(spark.sql(ROW), text=given)
    advice = re.search('text[ =]"(.*)"', str(caught.value))[1]
    assert Corpus(spark.sql(ROW), text=advice).documents().first().text == expected


def test_a_token_may_hold_a_space(spark):
    assert "New York" in Corpus(spark.sql(ROW), text="tokens").documents().first().text


@pytest.mark.parametrize("given", ["tokns", "upper(tokns)", "tokens +"])
def test_a_mistake_raises_and_logs_nothing(spark, monkeypatch, given):
    logged = []
    monkeypatch.setattr(logging.Logger, "callHandlers", lambda _, record: logged.append(record))
    for api in ("DataFrame", "SQL"):  # as in a user's own session, where we have not muted them
        monkeypatch.delitem(logging.root.manager.loggerDict, f"{api}QueryContextLogger", False)
    with pytest.raises(InputError, match="the columns are input_ids"):
        Corpus(spark.sql(ROW), text=given)
    assert logged == []
