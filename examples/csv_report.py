"""A report on a CSV file of delivery orders, in ordinary PySpark.

Run it with `firesteel submit examples/csv_report.py`. It makes up its own orders.
"""

import csv
import datetime
import random
import tempfile
import time
from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

ORDERS = 100_000
MINUTES_AWAY = {"Old Town": 12, "Harbour": 18, "Queen's Park": 25, "North, upper": 34}


def write_orders(path):
    draw, first_day = random.Random(4), datetime.datetime(2024, 3, 1)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "placed", "district", "amount", "minutes"])
        for number in range(ORDERS):
            placed = first_day + datetime.timedelta(seconds=draw.randrange(86_400 * 28))
            district = draw.choice(list(MINUTES_AWAY))
            rush = 1.5 if 17 <= placed.hour <= 19 else 1.0
            minutes = round(MINUTES_AWAY[district] * rush * draw.uniform(0.7, 1.3), 1)
            writer.writerow([number, placed, district, draw.randrange(40, 600) / 4, minutes])


spark = SparkSession.builder.appName("csv report").getOrCreate()

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "orders.csv")
    write_orders(path)

    start = time.perf_counter()
    orders = spark.read.csv(str(path), header=True, inferSchema=True)
    print("Orders by district")
    orders.groupBy("district").agg(
        F.count("*").alias("orders"),
        F.round(F.avg("amount"), 2).alias("mean_amount"),
        F.round(F.avg("minutes"), 1).alias("mean_minutes"),
    ).orderBy("mean_minutes").show()

    print("The slowest hours for orders over 50")
    large = orders.filter(F.col("amount") > 50).withColumn("hour", F.hour("placed"))
    hourly = large.groupBy("district", "hour").agg(F.round(F.avg("minutes"), 1).alias("minutes"))
    hourly.orderBy(F.desc("minutes"), "hour").limit(3).show()
    print(f"{orders.count():,} orders read and reported in {time.perf_counter() - start:.3f} s")

spark.stop()
