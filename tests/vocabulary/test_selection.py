from lnre_spark.vocabulary.selection import including


def test_required_words_push_out_the_worst_others():
    assert including(list("abcd"), list("xdy"), 4) == list("adxy")
    assert including(list("abcd"), list("xdy"), None) == list("abcdxy")
    assert including(list("ab"), list("xy"), 2) == list("xy")
