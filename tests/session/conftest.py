import time

import pytest


@pytest.fixture
def clock():
    """A function that puts the process in a time zone until the test ends."""
    with pytest.MonkeyPatch.context() as patch:

        def move(zone):
            patch.setenv("TZ", zone)
            time.tzset()

        yield move
    time.tzset()


@pytest.fixture
def start(spark, tmp_path):
    """A function that stops the running session and starts one with a private warehouse."""
    from firesteel.sql import SparkSession

    def stop():
        if (running := SparkSession.getActiveSession()) is not None:
            running.stop()

    def restart(**settings):
        stop()
        settings = {key.replace("_", "."): value for key, value in settings.items()}
        builder = SparkSession.builder.master("local[2]")
        builder.config("spark.sql.warehouse.dir", tmp_path / "warehouse")
        return builder.config(map=settings).getOrCreate()

    yield restart
    stop()
