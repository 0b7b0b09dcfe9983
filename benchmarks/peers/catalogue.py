"""Which jobs there are, what each reads, and which engines have a version of it."""

from typing import NamedTuple

ENGINES = ("firesteel", "spark", "sail", "duckdb", "polars", "numba")
SPARKS = ("firesteel", "spark")
FRAMES = (*SPARKS, "sail", "duckdb", "polars")


class Job(NamedTuple):
    about: str
    engines: tuple[str, ...]
    reads: str | None = None


JOBS = {
    "first_result": Job("From starting the process to a first result", (*SPARKS, "sail")),
    "portfolio": Job("200,000 portfolios, each with its own random.seed", (*SPARKS, "numba")),
    "casino": Job("200 casino players, up to 100,000 games each", (*SPARKS, "numba")),
    "pi": Job("Pi from 20 million darts", (*SPARKS, "numba")),
    "python_udf": Job("A Python UDF over 5 million rows", (*SPARKS, "sail", "numba")),
    "word_count": Job("Counting 5 million words with reduceByKey", SPARKS, "text.txt"),
    "tiny_tasks": Job("500 tiny Python tasks", SPARKS),
    "sim_portfolio": Job("2 million portfolios on the kernel", ("firesteel", "numba")),
    "sim_casino": Job("4,000 casino players on the kernel", ("firesteel", "numba")),
    "csv_small": Job("Read 60,000 rows of CSV, infer types, group", FRAMES, "orders_small.csv"),
    "csv_large": Job("The same for 5 million rows", FRAMES, "orders.csv"),
    "filter_count": Job("Filter and count 5 million cached rows", FRAMES, "orders.csv"),
    "group_few": Job("10 groups of those", FRAMES, "orders.csv"),
    "group_many": Job("A million groups", FRAMES, "orders.csv"),
    "top_ten": Job("The top ten", FRAMES, "orders.csv"),
    "broadcast_join": Job("A join with 8 rows", FRAMES, "orders.csv"),
    "window": Job("lag over a million partitions", FRAMES, "orders.csv"),
    "write_parquet": Job("Write them as Parquet, and count it", FRAMES, "orders.csv"),
    "features_to_numpy": Job(
        "5 million rows of Parquet, assembled and scaled into NumPy",
        (*SPARKS, "duckdb", "polars"),
        "prices.parquet",
    ),
    "tpch": Job("The 22 TPC-H queries, from Parquet", (*SPARKS, "sail", "duckdb"), "tpch"),
}
