import firesteel
import pytest

firesteel.as_pyspark()


@pytest.fixture
def spark():
    """The shared session, started again if a test has stopped it."""
    from firesteel.sql import SparkSession

    return (
        SparkSession.builder.master("local[2]")
        .config("spark.sql.session.timeZone", "UTC")
        .config("spark.sql.shuffle.partitions", "4")
        .getOrCreate()
    )


@pytest.fixture
def sc(spark):
    return spark.sparkContext
