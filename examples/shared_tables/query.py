"""Queries the table that write.py made and upsert.py changed.

`firesteel tables drop iot_data` frees its memory afterwards.
"""

from pyspark.sql import SparkSession

spark = SparkSession.builder.appName("query readings").getOrCreate()

print("Devices by site")
spark.sql(
    """
    SELECT site, count(*) AS devices, max(temperature) AS hottest, min(battery) AS lowest_battery
    FROM shared.iot_data GROUP BY site ORDER BY site
    """
).show()

print("Devices that run hot")
spark.sql("SELECT * FROM shared.iot_data WHERE temperature > 60 ORDER BY device_id").show()

spark.stop()
