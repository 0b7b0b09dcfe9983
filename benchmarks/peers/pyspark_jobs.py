"""The jobs as ordinary PySpark: one text for firesteel, Apache Spark and Sail."""

import math
import random
import tempfile
from operator import add

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

from peers.inputs import FEATURES, ROWS, TPCH_TABLES, count_tpch_results

YEARS, MEAN, DEVIATION = 30, 0.11, 0.18


def connect(engine):
    builder = SparkSession.builder.config("spark.sql.session.timeZone", "UTC")
    if engine == "sail":
        from pysail.spark import SparkConnectServer

        global sail_server  # It stops when nothing refers to it.
        sail_server = SparkConnectServer(ip="127.0.0.1")
        sail_server.start()
        return builder.remote(f"sc://127.0.0.1:{sail_server.listening_address[1]}").getOrCreate()
    # What a careful user of Apache Spark would set. firesteel gets the same.
    settings = {
        "spark.driver.memory": "8g",
        "spark.driver.maxResultSize": "4g",
        "spark.sql.shuffle.partitions": "8",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    return builder.master("local[*]").config(map=settings).getOrCreate()


def first_result(spark, inputs):
    return lambda: spark.range(1000).groupBy(F.col("id") % 3).count().count()


def final_value(seed):
    random.seed(seed)
    value = 100_000
    for _ in range(YEARS):
        value += value * random.normalvariate(MEAN, DEVIATION) + 10_000
    return value


def portfolio(spark, inputs):
    trials = inputs.scaled(200_000)
    seeds = spark.sparkContext.parallelize([1.7e9 + trial + 0.25 for trial in range(trials)], 8)
    return lambda: seeds.map(final_value).reduce(add) / trials


def final_fund(seed, fund=100_000, stake=100, games=100_000):
    random.seed(seed)
    played = 0
    while played < games and fund > 0:
        bet = min(stake, fund)
        fund += bet if random.randint(1, 99) < 50 else -bet
        played += 1
    return fund


def casino(spark, inputs):
    count = inputs.scaled(200)
    players = spark.sparkContext.parallelize(range(count), 8)
    return lambda: players.map(final_fund).map(lambda f: 1 if f == 0 else 0).reduce(add) / count


def in_circle(_):
    x, y = random.random(), random.random()
    return x * x + y * y < 1


def pi(spark, inputs):
    count = inputs.scaled(20_000_000)
    darts = spark.sparkContext.parallelize(range(count), 8)
    return lambda: 4 * darts.filter(in_circle).count() / count


def python_udf(spark, inputs):
    damp = F.udf(lambda n: math.sqrt(n) if n % 3 else math.log1p(n), "double")
    return lambda: spark.range(inputs.scaled(ROWS)).select(F.sum(damp("id"))).first()[0]


def word_count(spark, inputs):
    words = spark.sparkContext.textFile(inputs.path("text.txt")).flatMap(lambda s: s.split())
    return lambda: words.map(lambda word: (word, 1)).reduceByKey(add).count()


def tiny_tasks(spark, inputs):
    numbers = spark.sparkContext.parallelize(range(inputs.scaled(10_000)), inputs.scaled(500))
    return lambda: numbers.map(lambda n: len(repr([n]))).reduce(add)


def sim_portfolio(spark, inputs):
    from firesteel import sim

    market = dict(initial=100_000, deposit=10_000, years=YEARS, mean=MEAN, stddev=DEVIATION)
    trials = inputs.scaled(2_000_000)
    return lambda: sim.portfolio(spark, trials, **market, seed=1).agg(F.avg("value")).first()[0]


def sim_casino(spark, inputs):
    from firesteel import sim

    rules = dict(fund=100_000, stake=100, games=100_000, win_probability=49 / 99)
    count = inputs.scaled(4000)
    return lambda: sim.casino(spark, count, **rules, seed=1).filter("fund = 0").count() / count


def read_orders(spark, path):
    return spark.read.csv(path, header=True, inferSchema=True)


def by_district_and_hour(spark, path):
    large = read_orders(spark, path).filter(F.col("amount") > 50)
    groups = large.withColumn("hour", F.hour("placed")).groupBy("district", "hour")
    means = groups.agg(F.avg("minutes").alias("mean")).orderBy("district", "hour")
    return sum(row.mean for row in means.collect())


def csv_small(spark, inputs):
    return lambda: by_district_and_hour(spark, inputs.path("orders_small.csv"))


def csv_large(spark, inputs):
    return lambda: by_district_and_hour(spark, inputs.path("orders.csv"))


def on_cached_orders(query):
    def job(spark, inputs):
        orders = read_orders(spark, inputs.path("orders.csv")).cache()
        orders.count()
        return lambda: query(orders)

    return job


@on_cached_orders
def filter_count(orders):
    return orders.filter(F.col("amount") > 50).count()


@on_cached_orders
def group_few(orders):
    return sum(row[1] for row in orders.groupBy("district").agg(F.avg("minutes")).collect())


@on_cached_orders
def group_many(orders):
    return orders.groupBy("customer").agg(F.sum("amount").alias("s")).agg(F.max("s")).first()[0]


@on_cached_orders
def top_ten(orders):
    return orders.orderBy(F.desc("amount"), "id").limit(10).collect()[-1].id


@on_cached_orders
def broadcast_join(orders):
    rows = [(f"District {number}", number / 2) for number in range(8)]
    fees = orders.sparkSession.createDataFrame(rows, ["district", "fee"])
    return orders.join(F.broadcast(fees), "district", "left").agg(F.sum("fee")).first()[0]


@on_cached_orders
def window(orders):
    previous = F.lag("amount").over(Window.partitionBy("customer").orderBy("id"))
    return orders.select(previous.alias("previous")).agg(F.sum("previous")).first()[0]


@on_cached_orders
def write_parquet(orders):
    with tempfile.TemporaryDirectory() as folder:
        orders.write.parquet(f"{folder}/out")
        return orders.sparkSession.read.parquet(f"{folder}/out").count()


def features_to_numpy(spark, inputs):
    from pyspark.ml.feature import StandardScaler, VectorAssembler
    from pyspark.ml.functions import vector_to_array

    def run():
        prices = spark.read.parquet(inputs.path("prices.parquet"))
        raw = VectorAssembler(inputCols=FEATURES, outputCol="raw").transform(prices)
        scaler = StandardScaler(inputCol="raw", outputCol="scaled", withMean=True).fit(raw)
        column = scaler.transform(raw).select(vector_to_array("scaled")).toArrow().column(0)
        matrix = column.combine_chunks().flatten().to_numpy().reshape(-1, len(FEATURES))
        return abs(matrix[::1000]).sum()

    return run


def tpch(spark, inputs):
    for table in TPCH_TABLES:
        spark.read.parquet(inputs.path(f"tpch/{table}.parquet")).createOrReplaceTempView(table)
    return lambda: count_tpch_results(inputs, lambda statement: spark.sql(statement).collect())
