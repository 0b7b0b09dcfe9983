"""From a table of prices to a scaled NumPy matrix, ready for training.

Run it with `firesteel submit examples/features.py`. It makes up its own prices.
"""

import time

from pyspark.ml import Pipeline
from pyspark.ml.feature import StandardScaler, VectorAssembler
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

ROWS = 200_000

spark = SparkSession.builder.appName("features").getOrCreate()

start = time.perf_counter()
prices = (
    spark.range(ROWS)
    .withColumn("open", 200 + 80 * F.rand(1))
    .withColumn("close", F.col("open") * (0.96 + 0.08 * F.rand(2)))
    .withColumn("volume", (1e8 * F.rand(3)).cast("long"))
    .withColumn("change", F.col("close") - F.col("open"))
)
pipeline = Pipeline(
    stages=[
        VectorAssembler(inputCols=["open", "volume", "change"], outputCol="raw"),
        StandardScaler(inputCol="raw", outputCol="features", withMean=True),
    ]
)
model = pipeline.fit(prices)
matrix = model.transform(prices).select("features").to_numpy()
seconds = time.perf_counter() - start

print("means before scaling:", model.stages[-1].mean.toArray().round(2).tolist())
print("deviations after scaling:", matrix.std(axis=0, ddof=1).round(6).tolist())
print(f"a matrix of {matrix.shape[0]:,} by {matrix.shape[1]} in {seconds:.3f} s")

spark.stop()
