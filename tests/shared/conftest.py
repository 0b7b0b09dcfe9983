import pytest

from .helpers import SETTING, write


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    """Every test, and each process that it starts, has a store of its own."""
    monkeypatch.setenv("FIRESTEEL_TABLES_DIR", str(tmp_path / "store"))
    return tmp_path / "store"


@pytest.fixture
def spark(spark):
    """A session whose views and settings end with the test."""
    yield spark.newSession()
    spark.conf.unset(SETTING)


@pytest.fixture
def items(spark):
    """The table `items`, whose key is `id`."""
    rows = spark.createDataFrame([(1, "a", 10), (2, "b", 20)], "id long, name string, count int")
    write(rows, "items", primaryKeyFields="id")
    return rows
