import pytest
from firesteel import SparkContext
from firesteel.sql import SparkSession


def stop_active():
    if SparkContext._active_spark_context is not None:
        SparkContext._active_spark_context.stop()


@pytest.fixture(scope="module")
def start():
    """Starts a session with a memory budget, in place of the one that is running."""

    def start(memory, **settings):
        stop_active()
        builder = SparkSession.builder.master("local[2]").config("spark.driver.memory", memory)
        return builder.config(map={"spark.sql.shuffle.partitions": "4", **settings}).getOrCreate()

    yield start
    stop_active()
