"""Writes device readings to the shared table `iot_data`, which outlives this process.

Run the three steps in turn, each as a process of its own:

    firesteel submit examples/shared_tables/write.py
    firesteel submit examples/shared_tables/upsert.py
    firesteel submit examples/shared_tables/query.py
"""

from pyspark.sql import SparkSession

DEVICES = 100_000

spark = SparkSession.builder.appName("write readings").getOrCreate()

readings = spark.range(DEVICES).selectExpr(
    "id AS device_id",
    "element_at(array('harbour', 'mill', 'quarry', 'yard'), int(id % 4) + 1) AS site",
    "15 + id % 97 / 8 AS temperature",
    "int(100 - id % 89) AS battery",
)
(
    readings.write.format("shared")
    .option("table", "iot_data")
    .option("primaryKeyFields", "device_id")
    .mode("overwrite")
    .save()
)
print(f"Wrote the readings of {DEVICES:,} devices.")

spark.stop()
