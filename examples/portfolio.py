"""What might thirty years of saving be worth? A million trials.

Run it with `firesteel submit examples/portfolio.py`.
"""

import random
import time

from firesteel import sim
from firesteel.sql import SparkSession
from firesteel.sql import functions as F

TRIALS = 1_000_000
PYTHON_TRIALS = 100_000
INITIAL, DEPOSIT, YEARS = 100_000, 10_000, 30
MEAN, STDDEV = 0.11, 0.18


def final_value(seed):
    random.seed(seed)
    value = INITIAL
    for _ in range(YEARS):
        value += value * random.normalvariate(MEAN, STDDEV) + DEPOSIT
    return value


spark = SparkSession.builder.appName("portfolio").getOrCreate()

start = time.perf_counter()
trials = sim.portfolio(
    spark, TRIALS, initial=INITIAL, deposit=DEPOSIT, years=YEARS, mean=MEAN, stddev=STDDEV, seed=1
)
value = F.col("value")
mean, millionaires, losers = trials.agg(
    F.avg(value),
    F.avg((value >= 1_000_000).cast("int")),
    F.avg((value < INITIAL + YEARS * DEPOSIT).cast("int")),
).first()
print(f"{TRIALS:,} portfolios on the built-in kernel, in {time.perf_counter() - start:.3f} s")
print(f"  mean value:             {mean:,.0f}")
print(f"  reach a million:        {millionaires:.2%}")
print(f"  end below what went in: {losers:.2%}")

start = time.perf_counter()
mean = spark.sparkContext.range(PYTHON_TRIALS).map(final_value).sum() / PYTHON_TRIALS
print(f"{PYTHON_TRIALS:,} portfolios from plain Python, in {time.perf_counter() - start:.3f} s")
print(f"  mean value:             {mean:,.0f}")

spark.stop()
