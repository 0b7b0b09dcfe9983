"""The jobs as a user of DuckDB would write them."""

import tempfile

import duckdb
import numpy as np

from peers.inputs import FEATURES, TPCH_TABLES, count_tpch_results


def connect(engine):
    database = duckdb.connect()
    database.execute("set enable_progress_bar = false")
    return database


def one(database, query, *parameters):
    return database.execute(query, parameters).fetchall()[0][0]


BY_DISTRICT_AND_HOUR = """
    select sum(mean) from (
        select avg(minutes) mean from read_csv(?) where amount > 50
        group by district, hour(placed) order by district, hour(placed))"""


def csv_small(database, inputs):
    return lambda: one(database, BY_DISTRICT_AND_HOUR, inputs.path("orders_small.csv"))


def csv_large(database, inputs):
    return lambda: one(database, BY_DISTRICT_AND_HOUR, inputs.path("orders.csv"))


def on_cached_orders(query):
    def job(database, inputs):
        one(database, "create table orders as from read_csv(?)", inputs.path("orders.csv"))
        return lambda: query(database)

    return job


@on_cached_orders
def filter_count(database):
    return one(database, "select count(*) from orders where amount > 50")


@on_cached_orders
def group_few(database):
    means = database.execute("select district, avg(minutes) from orders group by 1").fetchall()
    return sum(row[1] for row in means)


@on_cached_orders
def group_many(database):
    return one(database, "select max(s) from (select sum(amount) s from orders group by customer)")


@on_cached_orders
def top_ten(database):
    return database.execute("from orders order by amount desc, id limit 10").fetchall()[-1][0]


@on_cached_orders
def broadcast_join(database):
    fees = "select 'District ' || i district, i / 2 fee from range(8) r(i)"
    return one(database, f"select sum(fee) from orders left join ({fees}) using (district)")


@on_cached_orders
def window(database):
    previous = "lag(amount) over (partition by customer order by id)"
    return one(database, f"select sum(p) from (select {previous} p from orders)")


@on_cached_orders
def write_parquet(database):
    with tempfile.TemporaryDirectory() as folder:
        database.table("orders").write_parquet(f"{folder}/out", per_thread_output=True)
        return one(database, "select count(*) from read_parquet(?)", f"{folder}/out/*.parquet")


def features_to_numpy(database, inputs):
    def select(columns):
        query = f"select {', '.join(columns)} from read_parquet(?)"
        return database.execute(query, [inputs.path("prices.parquet")])

    def run():
        moments = iter(select(f"avg({name}), stddev({name})" for name in FEATURES).fetchall()[0])
        scaled = select(f"({name} - {next(moments)}) / {next(moments)}" for name in FEATURES)
        return abs(np.column_stack(list(scaled.fetchnumpy().values()))[::1000]).sum()

    return run


def tpch(database, inputs):
    for table in TPCH_TABLES:
        database.read_parquet(inputs.path(f"tpch/{table}.parquet")).create_view(table)
    return lambda: count_tpch_results(inputs, lambda text: database.execute(text).fetchall())
