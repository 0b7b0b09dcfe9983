"""`format("ignite")`: the tables of an Apache Ignite 2 cluster, through its thin client.

Tables are made and searched by SQL. Rows are written as cache entries, laid out as Ignite's own
`INSERT` lays them out, because that is the same for both of its SQL engines, and because the
Calcite engine cuts every timestamp that passes through it to milliseconds.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from firesteel._missing import require
from firesteel.ignite.options import parse_options

if TYPE_CHECKING:
    from firesteel.sql import DataFrame, SparkSession
    from firesteel.sql.types import StructType


def read(spark: SparkSession, options: dict[str, str], schema: StructType | None) -> DataFrame:
    """The table that the options name. Only its columns are fetched before an action."""
    parsed = parse_options(options)
    require("pyignite", "The format ignite")
    from firesteel.ignite.reading import read_table

    return read_table(spark, parsed, schema)


def write(df: DataFrame, mode: str, options: dict[str, str]) -> None:
    """Writes the rows in the save mode error, append, overwrite or ignore."""
    parsed = parse_options(options)
    require("pyignite", "The format ignite")
    from firesteel.ignite.writing import write_table

    write_table(df, mode, parsed)
