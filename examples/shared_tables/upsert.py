"""Replaces two readings in the table that write.py made, and adds one of a new device."""

from pyspark.sql import SparkSession

spark = SparkSession.builder.appName("upsert readings").getOrCreate()

latest = spark.createDataFrame(
    [(7, "yard", 81.5, 64), (42, "quarry", 66.0, 3), (100_000, "mill", 19.5, 100)],
    ["device_id", "site", "temperature", "battery"],
)
(
    latest.write.format("shared")
    .option("table", "iot_data")
    .option("streamerAllowOverwrite", True)
    .mode("append")
    .save()
)
print(f"Upserted {latest.count()} readings.")

spark.stop()
