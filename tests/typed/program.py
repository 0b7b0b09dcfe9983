"""A program for mypy to check, which nothing runs. Each `ignore` is a fault that it must see."""

# mypy: warn-unused-ignores

from typing import assert_type

import firesteel
from firesteel import RDD, SparkContext, sim, tables
from firesteel.ml import Pipeline, PipelineModel
from firesteel.ml.feature import StandardScaler, StandardScalerModel, VectorAssembler
from firesteel.ml.linalg import DenseVector
from firesteel.sql import Column, DataFrame, Row, SparkSession, Window
from firesteel.sql import functions as F
from firesteel.sql import types as T
from firesteel.sql.functions import col, pandas_udf, udf

spark = SparkSession.builder.master("local[2]").config("spark.app.name", "typed").getOrCreate()
assert_type(spark, SparkSession)
assert_type(firesteel.sql.SparkSession.builder.getOrCreate().sparkContext, SparkContext)

schema = T.StructType([T.StructField("amount", T.DoubleType())])
orders = spark.read.csv("orders.csv", schema=schema, header=True)
assert_type(orders, DataFrame)
assert_type((col("amount") + 1).alias("more"), Column)
assert_type(F.lag("amount").over(Window.partitionBy("district").orderBy("id")), Column)
assert_type(orders.filter(orders.amount > 50).groupBy("district").agg(F.avg("amount")), DataFrame)
assert_type(orders.collect(), list[Row])
assert_type(orders.count(), int)
orders.select(udf(lambda amount: amount * 2, "double")("amount")).write.parquet("doubled")


@udf("int")
def length(text: str) -> int:
    return len(text)


@pandas_udf("double")
def halve(amounts):  # type: ignore[no-untyped-def, unused-ignore]
    return amounts / 2


orders.withColumn("length", length("district")).withColumn("half", halve(orders.amount))

numbers = spark.sparkContext.parallelize([1, 2, 3])
assert_type(numbers, RDD[int])
assert_type(numbers.map(lambda number: f"{number}"), RDD[str])

assembler = VectorAssembler(inputCols=["amount"], outputCol="raw")
assert_type(Pipeline(stages=[assembler]).fit(orders), PipelineModel)
scaler = StandardScaler(inputCol="raw", outputCol="scaled").fit(assembler.transform(orders))
assert_type(scaler, StandardScalerModel)
assert_type(scaler.mean, DenseVector)

players = sim.casino(spark, 10, fund=100, stake=1, games=10, win_probability=0.5, seed=1)
assert_type(players, DataFrame)
draws = sim.trials(spark, lambda rng: rng.gauss(0, 1), 100, seed=1)
assert_type(sim.estimate(draws, "value"), sim.Estimate)
assert_type(sim.estimate(draws, "value").interval(0.99)[0], float)

assert_type(tables.get("readings", 1), Row | None)
assert_type(firesteel.tables.list(), list[str])

F.uper("district")  # type: ignore[attr-defined]
F.upper("district", "surplus")  # type: ignore[call-arg]
sim.cassino(spark)  # type: ignore[attr-defined]
firesteel.SparkContxt()  # type: ignore[attr-defined]
spark.reed.csv("orders.csv")  # type: ignore[attr-defined]
orders.limit("ten")  # type: ignore[arg-type]
