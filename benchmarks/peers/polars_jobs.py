"""The jobs as a user of Polars would write them."""

import tempfile

import polars as pl

from peers.inputs import FEATURES


def connect(engine):
    """Polars has no connection."""


def by_district_and_hour(path):
    large = pl.scan_csv(path, try_parse_dates=True).filter(pl.col("amount") > 50)
    groups = large.group_by("district", hour=pl.col("placed").dt.hour())
    return groups.agg(pl.mean("minutes")).sort("district", "hour").collect()["minutes"].sum()


def csv_small(_, inputs):
    return lambda: by_district_and_hour(inputs.path("orders_small.csv"))


def csv_large(_, inputs):
    return lambda: by_district_and_hour(inputs.path("orders.csv"))


def on_cached_orders(query):
    def job(_, inputs):
        orders = pl.read_csv(inputs.path("orders.csv"), try_parse_dates=True)
        return lambda: query(orders.lazy())

    return job


@on_cached_orders
def filter_count(orders):
    return orders.filter(pl.col("amount") > 50).select(pl.len()).collect().item()


@on_cached_orders
def group_few(orders):
    return orders.group_by("district").agg(pl.mean("minutes")).collect()["minutes"].sum()


@on_cached_orders
def group_many(orders):
    sums = orders.group_by("customer").agg(pl.sum("amount"))
    return sums.select(pl.max("amount")).collect().item()


@on_cached_orders
def top_ten(orders):
    return orders.sort("amount", "id", descending=[True, False]).head(10).collect()["id"][-1]


@on_cached_orders
def broadcast_join(orders):
    fees = {"district": [f"District {n}" for n in range(8)], "fee": [n / 2 for n in range(8)]}
    joined = orders.join(pl.LazyFrame(fees), "district", "left")
    return joined.select(pl.sum("fee")).collect().item()


@on_cached_orders
def window(orders):
    previous = pl.col("amount").shift().over("customer", order_by="id")
    return orders.select(previous.sum()).collect().item()


@on_cached_orders
def write_parquet(orders):
    with tempfile.TemporaryDirectory() as folder:
        orders.sink_parquet(f"{folder}/out.parquet", compression="snappy")
        return pl.scan_parquet(f"{folder}/out.parquet").select(pl.len()).collect().item()


def features_to_numpy(_, inputs):
    def run():
        columns = pl.col(FEATURES)
        prices = pl.scan_parquet(inputs.path("prices.parquet"))
        scaled = prices.select((columns - columns.mean()) / columns.std())
        return abs(scaled.collect().to_numpy(order="c")[::1000]).sum()

    return run
