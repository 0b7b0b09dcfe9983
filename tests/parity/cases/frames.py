"""The DataFrame methods that programs use most, at their edges."""

from datetime import date
from decimal import Decimal

from pyspark.sql import Window
from pyspark.sql import functions as F

from ..printing import attempt, dump


def sales(spark):
    data = [
        ("north", "tea", 3, 2.5, date(2024, 1, 5)),
        ("north", "jam", None, 4.0, date(2024, 2, 1)),
        ("south", "tea", 8, float("nan"), date(2024, 1, 9)),
        ("south", "tea", 1, None, None),
        (None, "oil", 4, 9.25, date(2023, 12, 31)),
    ]
    return spark.createDataFrame(data, "shop string, item string, n int, price double, day date")


def case_describe_and_summary(spark):
    df = sales(spark).select("item", "n")
    df.describe().show()
    df.summary("count", "25%", "50%", "max").show()


def case_fill_drop_and_replace(spark):
    df = sales(spark)
    dump(df.fillna(0.5))
    dump(df.fillna({"shop": "?", "n": 7.9}).select("shop", "n"))
    dump(df.dropna().select("n"))
    dump(df.dropna(thresh=4).select("n"))
    dump(df.replace({"tea": "chai", "north": None}).select("shop", "item"))


def case_pivot_and_unpivot(spark):
    df = sales(spark)
    dump(df.groupBy("item").pivot("shop").agg(F.count("n").alias("c"), F.max("day")))
    dump(df.groupBy().pivot("n", [1, 2]).count())
    dump(df.unpivot("item", ["n", "price"], "field", "value"))


def case_crosstab_and_quantiles(spark):
    df = sales(spark)
    dump(df.crosstab("shop", "item"))
    print(df.approxQuantile("n", [0.0, 0.5, 1.0], 0.0))


def case_union_by_name_with_missing_columns(spark):
    left = spark.createDataFrame([(1, (2,))], "a int, s struct<x:int>")
    right = spark.createDataFrame([("k", 3.5, (4, 5))], "b string, a double, s struct<y:int,x:int>")
    dump(left.unionByName(right, allowMissingColumns=True))
    attempt("strict", lambda: left.select("a").unionByName(right.select("b")))


def case_fields_of_structs(spark):
    schema = "s struct<a:int,t:struct<b:string,c:int>>, xs array<struct<v:int>>"
    df = spark.createDataFrame([((1, ("p", 2)), [(5,), None]), (None, None)], schema)
    dump(df.select(df.s.withField("t.c", F.lit(0.5)).dropFields("a").alias("s")))
    dump(df.select("s.t.*", "xs.v", df.xs[0]["v"]))


def case_generators_beside_columns(spark):
    df = spark.createDataFrame(
        [(1, [7, 8], {"k": 1}), (2, [], None)], "id int, xs array<int>, m map<string,int>"
    )
    dump(df.select(F.posexplode_outer("xs"), "id"))
    dump(df.withColumn("x", F.explode("xs")).select("id", "x"))
    dump(df.select("id", F.explode("m").alias("name", "count")))


def case_top_row_of_each_group(spark):
    df = sales(spark)
    place = F.row_number().over(Window.partitionBy("item").orderBy(F.desc_nulls_last("n")))
    dump(df.withColumn("place", place).filter("place = 1").select("item", "n"))
    dump(df.groupBy("item").agg(F.max(F.struct("n", "shop")).alias("best")).select("best.*"))
    dump(df.orderBy("n").coalesce(1).dropDuplicates(["item"]).select("item", "n"))


def case_list_collected_in_window_order(spark):
    so_far = F.collect_list("n").over(Window.partitionBy("item").orderBy("n"))
    dump(sales(spark).select("item", so_far.alias("so_far")))


def case_join_with_its_own_aggregate(spark):
    df = sales(spark)
    totals = df.groupBy("item").agg(F.sum("n").alias("total"))
    dump(df.join(F.broadcast(totals), "item").select("item", F.col("n") / F.col("total")))
    dump(df.join(totals, df.item == totals.item).select("n", "total"))


def case_join_on_a_range(spark):
    bands = spark.createDataFrame([(0, 3, "few"), (3, 5, "some")], "low int, high int, band string")
    df = sales(spark)
    dump(df.join(bands, [df.n >= bands.low, df.n < bands.high], "full").select("n", "band"))


def case_hash_partition_layout(spark):
    df = sales(spark).repartition(3, "item")
    dump(df.select("item", F.spark_partition_id()).distinct())
    print(df.rdd.getNumPartitions(), df.coalesce(2).rdd.getNumPartitions())


def case_nullability_in_schemas(spark):
    df = spark.range(2).withColumn("s", F.lit("a")).withColumn("xs", F.array("id", F.lit(None)))
    df.withColumn("half", df.id / 2).withColumn("known", F.isnull("s")).printSchema()
    df.groupBy("s").agg(F.count("*"), F.sum("id"), F.collect_list("id")).printSchema()
    df.select("id").join(spark.range(1).toDF("k"), F.col("id") == F.col("k"), "left").printSchema()


def case_decimal_totals(spark):
    df = spark.createDataFrame([(Decimal("0.10"),), (Decimal("2.05"),), (None,)], "m decimal(6,2)")
    dump(df.agg(F.sum("m"), F.avg("m"), F.round(F.avg("m"), 1), F.sum(df.m * df.m)))
    dump(df.select(F.round(df.m / F.sum("m").over(Window.partitionBy()) * 100, 2).alias("share")))


def case_time_windows(spark):
    df = spark.range(0, 200, 35).select(F.timestamp_seconds("id").alias("t"))
    sliding = df.groupBy(F.window("t", "2 minutes", "1 minute")).count()
    sliding.orderBy("window").show(truncate=False)


def case_pandas_round_trip(spark):
    table = sales(spark).orderBy("n").toPandas()
    print(table["n"].dtype, table["n"].tolist(), table["day"].tolist())
    dump(spark.createDataFrame(table[["item", "n"]].dropna()))
