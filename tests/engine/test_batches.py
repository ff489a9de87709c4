import pytest

from lnre_spark.engine.batches import SMALL_BATCHES, small_batches

ROWS, BYTES = SMALL_BATCHES


class Session:
    def __init__(self, **settings):
        self.conf, self.settings = self, settings

    def get(self, name, default):
        return self.settings.get(name, default)

    def set(self, name, value):
        self.settings[name] = value

    def unset(self, name):
        del self.settings[name]


def test_the_users_own_size_stays_and_ours_goes_after_a_failure():
    spark = Session(**{ROWS: "7"})
    with pytest.raises(ZeroDivisionError), small_batches(spark):
        assert spark.settings == {ROWS: "7", BYTES: SMALL_BATCHES[BYTES]}
        1 / 0  # noqa: B018
    assert spark.settings == {ROWS: "7"}


def test_overlapping_jobs_keep_the_size_until_the_last_has_ended():
    spark = Session()
    first, second = small_batches(spark), small_batches(spark)
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
        assert spark.settings == SMALL_BATCHES
    assert spark.settings == {}
