import pytest
from firesteel import tables
from firesteel.errors import PySparkException

SETTING = "spark.firesteel.tables.dir"
ITEMS = [(1, "a", 10), (2, "b", 20)]


def write(df, name, mode=None, **options):
    df.write.format("shared").option("table", name).options(**options).mode(mode).save()


def read(spark, name):
    return spark.read.format("shared").option("table", name).load()


def rows(df):
    return sorted(map(tuple, df.collect()), key=repr)


def stored(name):
    return rows(tables.sql(f"SELECT * FROM {name}"))


def refused(message):
    return pytest.raises(PySparkException, match=message)


def bytes_in(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
