"""Facts about the session, and about where a row came from."""

from __future__ import annotations

from firesteel.sql.column import Column, ColumnOrName, call
from firesteel.sql.functions._arguments import seed_or_random


def current_catalog() -> Column:
    """The name of the session's catalog."""
    return call("current_catalog")


def current_schema() -> Column:
    """The name of the session's database."""
    return call("current_schema")


def current_database() -> Column:
    """Another name for `current_schema`."""
    return current_schema()


def current_path() -> Column:
    """The schemas in which names are looked up, separated by commas."""
    return call("current_path")


def current_user() -> Column:
    """The name of the user who runs the query."""
    return call("current_user")


def user() -> Column:
    """Another name for `current_user`."""
    return call("user")


def session_user() -> Column:
    """Another name for `current_user`."""
    return call("session_user")


def version() -> Column:
    """The version of Spark whose answers are given."""
    return call("version")


def typeof(col: ColumnOrName) -> Column:
    """The column's type, in DDL."""
    return call("typeof", col)


def spark_partition_id() -> Column:
    """The number of the row's partition."""
    return call("spark_partition_id")


def monotonically_increasing_id() -> Column:
    """A unique, rising number: the partition times 2^33, plus the row's place."""
    return call("monotonically_increasing_id")


def input_file_name() -> Column:
    """The file that the row was read from; empty if there is none."""
    return call("input_file_name")


def input_file_block_start() -> Column:
    """Where in its file the row's block begins; -1 if there is none."""
    return call("input_file_block_start")


def input_file_block_length() -> Column:
    """The size of the block that the row was read from; -1 if there is none."""
    return call("input_file_block_length")


def uuid(seed: Column | int | None = None) -> Column:
    """A random UUID for each row, as text."""
    return call("uuid", seed_or_random(seed))
