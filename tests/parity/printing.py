"""What the cases share: ways to print a result, and to make small inputs."""

import contextlib
import os
from pathlib import Path


def dump(df, ordered=False):
    """Print the schema and the rows, sorted as text unless the query orders them."""
    lines = [repr(tuple(row)) for row in df.collect()]
    print(df.schema.simpleString(), *(lines if ordered else sorted(lines)), sep="\n")


def attempt(label, query):
    """Print the rows of `query()`, or the class and the condition of its error."""
    try:
        print(label, sorted((tuple(row) for row in query().collect()), key=repr))
    except Exception as error:
        print(label, type(error).__name__, getattr(error, "getCondition", lambda: None)())


@contextlib.contextmanager
def setting(spark, key, value):
    before = spark.conf.get(key)
    spark.conf.set(key, value)
    try:
        yield
    finally:
        spark.conf.set(key, before)


def texts(spark, *values):
    return spark.createDataFrame([(value,) for value in values], "s string")


def file_with(name, text):
    Path(name).write_bytes(text.encode())
    return os.path.abspath(name)


def written_text(folder):
    return "".join(part.read_text() for part in sorted(Path(folder).glob("part-*")))
