"""Everyday behaviour in which other engines with Spark's API have differed from Apache Spark."""

from datetime import date, datetime
from decimal import Decimal

from pyspark.sql import Row, Window
from pyspark.sql import functions as F

from ..printing import attempt, dump, setting, texts

NAN, INF = float("nan"), float("inf")


# Casts and arithmetic


def case_cast_text_to_number(spark):
    df = texts(spark, " 17 ", "+8", "007", "4.9", "2e3", "6d", "", "1,200", "-inf", "yes", "0")
    kinds = ["int", "double", "decimal(6,1)", "boolean"]
    dump(df.select("s", *[df.s.try_cast(k).alias(f"c{i}") for i, k in enumerate(kinds)]))


def case_cast_errors_in_ansi_mode(spark):
    df = spark.createDataFrame(
        [("4.9", 70000, 1e12, "2023-02-30")], "s string, n int, x double, d string"
    )
    attempt("fraction to int", lambda: df.select(df.s.cast("int")))
    attempt("int to short", lambda: df.select(df.n.cast("short")))
    attempt("double to int", lambda: df.select(df.x.cast("int")))
    attempt("int to decimal", lambda: df.select(df.n.cast("decimal(5,2)")))
    attempt("no such day", lambda: df.select(df.d.cast("date")))
    attempt("text to boolean", lambda: df.select(df.s.cast("boolean")))


def case_cast_with_ansi_off(spark):
    with setting(spark, "spark.sql.ansi.enabled", "false"):
        data = [("41.8", 300, 1e12), ("5000000000", -129, NAN), ("n/a", 5, -7.9)]
        df = spark.createDataFrame(data, "s string, n int, x double")
        dump(
            df.select(df.s.cast("int"), df.n.cast("byte"), df.x.cast("int"), (df.n / 0).alias("q"))
        )


def case_cast_text_to_date_and_timestamp(spark):
    df = texts(
        spark,
        "2019",
        "2019-7",
        "2019-7-4",
        " 2019-07-04 ",
        "2019-07-04T8:05",
        "20190704",
        "2019-07-04 23:30:00.25-02:00",
        "07/04/2019",
        "2019-06-31",
    )
    dump(df.select("s", df.s.try_cast("date").alias("d"), df.s.try_cast("timestamp").alias("t")))


def case_integer_overflow(spark):
    df = spark.createDataFrame([(2**31 - 1, -(2**31), 2**62)] * 2, "hi int, lo int, big long")
    attempt("add", lambda: df.select(df.hi + 1))
    attempt("abs", lambda: df.select(F.abs("lo")))
    attempt("multiply", lambda: df.select(df.big * 2))
    attempt("sum of int", lambda: df.agg(F.sum("hi")))
    attempt("sum of long", lambda: df.agg(F.sum("big")))
    attempt("try_add", lambda: df.select(F.try_add("hi", F.lit(1))))


def case_division_and_remainder(spark):
    df = spark.createDataFrame([(7, 2), (-7, 2), (7, -2), (None, 0)], "a int, b int")
    dump(df.select("a", "b", df.a / df.b, df.a % df.b, F.pmod("a", "b"), F.expr("a div b")))
    attempt("int by zero", lambda: df.select(df.a / (df.b - 2)))
    attempt("double by zero", lambda: df.select(df.a * 1.5 / (df.b - 2)))


def case_guarded_branches_are_not_evaluated(spark):
    data = [(12, 4, "3", None), (9, 0, "none", -1.0), (5, 2, "8", None)]
    df = spark.createDataFrame(data, "total int, n int, code string, preset double")
    dump(
        df.select(
            F.when(df.n != 0, df.total / df.n).alias("mean"),
            F.coalesce("preset", df.total / df.n).alias("filled"),
            F.when(df.code == "none", 0).otherwise(df.code.cast("int")).alias("code"),
            ((df.n == 0) | (df.total / df.n > 2.6)).alias("either"),
        )
    )
    dump(df.filter((df.n != 0) & (df.total / df.n > 2.6)).select("total"))


def case_decimal_result_types(spark):
    data = [(Decimal("19.99"), Decimal("0.075"), 3), (Decimal("-0.05"), Decimal("1.125"), 7)]
    df = spark.createDataFrame(data, "price decimal(8,2), rate decimal(5,3), n int")
    p = df.price
    dump(df.select(p + df.rate, p * df.rate, p / df.rate, p / df.n, p * 2, p * 0.5))
    dump(df.agg(F.sum("price"), F.avg("price"), F.avg("rate")))


def case_rounding_of_halves(spark):
    df = spark.createDataFrame([(x,) for x in (0.5, 2.5, -2.5, 2.675, 1.115, 8.345)], "x double")
    dump(
        df.select(
            "x",
            F.round("x"),
            F.bround("x"),
            F.round("x", 2),
            F.floor("x"),
            df.x.cast("decimal(5,2)").alias("exact"),
        )
    )


# NaN, negative zero and null


def case_nan_and_zero_as_keys(spark):
    df = spark.createDataFrame([(x,) for x in (0.0, -0.0, NAN, -NAN, None, None, 1.0)], "x double")
    dump(df.groupBy("x").count())
    print(df.distinct().count(), df.agg(F.countDistinct("x")).first()[0])
    keys = spark.createDataFrame(
        [(0.0, "zero"), (NAN, "nan"), (None, "null")], "x double, tag string"
    )
    dump(df.join(keys, "x").groupBy("tag").count())


def case_order_of_nan_and_null(spark):
    data = [(1, 0.0), (2, NAN), (3, None), (4, -0.0), (5, INF), (6, -3.0), (7, -NAN)]
    df = spark.createDataFrame(data, "id int, x double")
    for key in (df.x, df.x.desc(), df.x.asc_nulls_last()):
        print([row.id for row in df.orderBy(key, "id").collect()])
    dump(df.select("id", df.x > 1e300, df.x == 0, df.x < 0))
    dump(df.agg(F.min("x"), F.max("x")))


def case_null_in_membership_tests(spark):
    staff = spark.createDataFrame([(1,), (2,), (None,)], "id int")
    away = spark.createDataFrame([(2,), (None,)], "id int")
    dump(
        staff.select("id", staff.id.isin(2, None).alias("yes"), (~staff.id.isin(2, 9)).alias("no"))
    )
    dump(staff.join(away, "id", "left_anti"))
    dump(staff.join(away, staff.id.eqNullSafe(away.id), "left_semi"))
    dump(spark.sql("select id from {a} where id not in (select id from {b})", a=staff, b=away))


def case_set_operations_count_duplicates(spark):
    left = texts(spark, "fig", "fig", "fig", "yam", "yam", None, None, "oat")
    right = texts(spark, "fig", "yam", "yam", "yam", None)
    for operation in (left.exceptAll, left.intersectAll, left.subtract, left.intersect):
        dump(operation(right))


def case_aggregates_of_nothing(spark):
    df = spark.createDataFrame(
        [("a", None), ("b", 4), ("c", 1), ("c", None), ("c", 3)], "k string, v int"
    )
    totals = [
        F.count("v"),
        F.sum("v"),
        F.avg("v"),
        F.stddev("v"),
        F.sort_array(F.collect_list("v")),
    ]
    totals = [total.alias(f"c{i}") for i, total in enumerate(totals)]
    dump(df.groupBy("k").agg(*totals))
    dump(df.filter("k = 'z'").agg(*totals))
    dump(df.filter("k = 'z'").groupBy("k").agg(*totals))


def case_string_function_edges(spark):
    df = texts(spark, "crème brûlée", "", None, "\tab ")
    columns = [
        F.concat("s", F.lit("!")),
        F.concat_ws("-", "s", F.lit("z")),
        F.substring("s", 0, 3),
        F.substring("s", -3, 2),
        F.trim("s"),
        F.lpad("s", 4, "*"),
        F.initcap("s"),
        F.instr("s", "b"),
    ]
    dump(df.select([column.alias(f"c{i}") for i, column in enumerate(columns)]))


# Type coercion


def case_coercion_in_comparisons(spark):
    data = [("09", 9, date(2022, 3, 1), 0.1), ("10", 9, date(2022, 11, 5), 0.5)]
    df = spark.createDataFrame(data, "s string, n int, d date, f float")
    tests = [df.s == df.n, df.s > df.n, df.s > "9", df.n == "9", df.d > "2022-4-1", df.f == 0.1]
    dump(df.select("s", *[test.alias(f"c{i}") for i, test in enumerate(tests)]))
    dump(df.select((df.s + df.n).alias("plus"), (df.s * 1.5).alias("times")))


def case_coercion_in_branches(spark):
    data = [(1, "20", 0.5, Decimal("3.25"), date(2021, 5, 6)), (None, "30", 1.5, None, None)]
    df = spark.createDataFrame(data, "n int, s string, f float, m decimal(4,2), d date")
    dump(
        df.select(
            F.coalesce("n", "s").alias("int_text"),
            F.coalesce("n", "f").alias("int_float"),
            F.coalesce("m", "n", F.lit(0)).alias("decimal_int"),
            F.when(df.n == 1, df.d).otherwise("2000-01-02").alias("date_text"),
            F.when(df.n == 1, df.m).otherwise(0.25).alias("decimal_double"),
        )
    )
    dump(df.select("n").union(df.select("s")))


# Names


def case_names_of_expressions(spark):
    df = spark.createDataFrame(
        [(1, "x", [1], (2,))], "n int, s string, xs array<int>, p struct<q:int>"
    )
    columns = [
        df.n + 1,
        -df.n,
        df.n != 2,
        ~(df.n > 1),
        df.n.cast("long"),
        (df.n * 2).cast("string"),
        df.s.isNull(),
        df.s.isin("x", "y"),
        df.s.startswith("x"),
        df.n.between(1, 2),
        df.xs[0],
        df.p.q,
        F.lit(1.5),
        F.lit(None),
        F.upper("s"),
        F.substring("s", 1, 2),
        F.round("n"),
        F.when(df.n > 0, "up").otherwise("down"),
        F.split("s", ","),
        F.pow("n", 2),
        F.struct("n", "s"),
    ]
    print(*df.select(columns).columns, sep="\n")


def case_names_of_aggregates(spark):
    df = spark.createDataFrame([("a", "p", 1), ("a", None, 2)], "k string, tag string, v int")
    groups = df.groupBy("k")
    print(
        groups.agg(
            F.count("*"), F.countDistinct("v"), F.mean("v"), F.first("v"), F.sum(df.v * 2)
        ).columns
    )
    print(groups.agg({"v": "max"}).columns, groups.sum().columns, groups.count().columns)
    print(groups.pivot("tag").sum("v").columns)
    print(groups.pivot("tag", ["p"]).agg(F.sum("v"), F.max("v").alias("top")).columns)
    print(df.select(F.rank().over(Window.partitionBy("k").orderBy(F.desc("v")))).columns)


def case_duplicate_column_names(spark):
    pets = spark.createDataFrame([(1, "Rex")], "id int, name string")
    owners = spark.createDataFrame([(1, None)], "id int, name string")
    both = pets.join(owners, pets.id == owners.id)
    dump(both)
    dump(both.drop(owners.id).fillna("?"))
    dump(both.drop("name"))
    dump(both.toDF("a", "b", "c", "d"))
    dump(pets.select("id", "id", pets.id + 1, pets.id + 1))
    attempt("by name", lambda: both.select("name"))


def case_names_ignore_case(spark):
    df = spark.createDataFrame([("Oslo", 3)], "City string, Visits int")
    dump(df.select("city", F.col("VISITS")))
    dump(df.withColumn("VISITS", F.col("visits") + 1))
    dump(df.withColumnRenamed("CITY", "Town").drop("visits"))
    dump(df.groupBy("CITY").agg(F.sum("visits")))
    dump(df.unionByName(df.toDF("city", "visits").select("visits", "city")))


def case_dots_and_spaces_in_names(spark):
    df = spark.createDataFrame([(1.5, "cm", 2)], ["leaf.width", "unit name", "n (total)"])
    dump(df.select("`leaf.width`", "unit name", df["n (total)"]))
    dump(df.withColumn("leaf.area", F.col("`leaf.width`") * 2).drop("leaf.width"))
    dump(df.withColumnRenamed("leaf.width", "w").filter("`unit name` = 'cm'"))
    dump(df.groupBy("unit name").agg(F.max("`leaf.width`")))
    attempt("unquoted", lambda: df.select("leaf.width"))


def case_self_join(spark):
    df = spark.createDataFrame(
        [(1, None, "Ida"), (2, 1, "Joe"), (3, 2, "Kim")], "id int, boss int, name string"
    )
    pairs = df.alias("e").join(df.alias("b"), F.col("e.boss") == F.col("b.id"), "left")
    dump(
        pairs.withColumn("one", F.lit(1)).withColumn("two", F.col("b.name")).select("e.name", "two")
    )
    dump(pairs.select("b.*"))
    late = df.filter(df.id > 1)
    print(df.join(late, df.id == late.id).count())
    dump(df.join(df.groupBy("boss").count().withColumnRenamed("boss", "id"), "id"))


def case_filter_and_sort_by_dropped_column(spark):
    df = spark.createDataFrame([("ash", 30), ("elm", 10), ("oak", 20)], "tree string, age int")
    dump(df.select("tree").filter("age > 15"))
    dump(df.select("tree").orderBy(df.age), ordered=True)
    dump(df.drop("age").withColumn("n", F.length("tree")).orderBy(F.desc("age")), ordered=True)
    dump(df.withColumnRenamed("age", "years").filter(df.age < 25))
    dump(df.withColumn("age", -df.age).orderBy(df.age), ordered=True)


def case_outer_join_on_names(spark):
    stock = spark.createDataFrame([(5, "a"), (6, "b"), (7, None)], "held int, sku string")
    sales = spark.createDataFrame([("b", 1), ("c", 2), (None, 3)], "sku string, sold int")
    dump(stock.join(sales, "sku", "right"))
    full = stock.join(sales, "sku", "full")
    dump(full)
    dump(full.select("sku", stock.sku, sales.sku))
    dump(full.join(sales.withColumnRenamed("sold", "again"), "sku", "left").filter("sku > 'a'"))


# Windows


def case_window_frames(spark):
    data = [(1, None, 1), (2, 1, 10), (3, 2, 100), (4, 2, 1000), (5, 5, 10000)]
    df = spark.createDataFrame(data, "id int, day int, v int")
    by_day = Window.orderBy("day")
    frames = [
        by_day,
        by_day.rangeBetween(-1, 0),
        Window.orderBy(F.desc("day")).rangeBetween(-3, 0),
        Window.orderBy("id").rowsBetween(1, 2),
        Window.partitionBy("day"),
    ]
    dump(df.select("id", *[F.sum("v").over(w).alias(f"c{i}") for i, w in enumerate(frames)]))


def case_window_offsets_and_gaps(spark):
    df = spark.createDataFrame([(1, None), (2, 7), (3, None), (4, 7), (5, 9)], "t int, v int")
    by_t, by_v = Window.orderBy("t"), Window.orderBy("v")
    columns = [
        F.last("v", ignorenulls=True).over(by_t),
        F.first("v").over(by_t),
        F.lag("v", 1, -1).over(by_t),
        F.lead("v", 2).over(by_t),
        F.ntile(3).over(by_t),
        F.rank().over(by_v),
        F.percent_rank().over(by_v),
    ]
    dump(df.select("t", *[column.alias(f"c{i}") for i, column in enumerate(columns)]))


# Dates, patterns and text


def case_calendar_arithmetic(spark):
    df = spark.createDataFrame(
        [(date(2024, 1, 31),), (date(2023, 2, 28),), (date(2021, 1, 3),)], "d date"
    )
    columns = [
        F.add_months("d", 1),
        F.months_between("d", F.lit("2020-11-30")),
        F.dayofweek("d"),
        F.weekofyear("d"),
        F.datediff("d", F.lit("2023-01-01")),
        df.d + 1,
        F.trunc("d", "week"),
        F.date_trunc("month", "d"),
    ]
    dump(df.select("d", *[column.alias(f"c{i}") for i, column in enumerate(columns)]))


def case_daylight_saving(spark):
    with setting(spark, "spark.sql.session.timeZone", "Europe/Berlin"):
        df = texts(
            spark,
            "2023-03-25 12:00:00",
            "2023-03-26 02:30:00",
            "2023-10-29 02:30:00",
            "2023-11-15 00:10:00",
        )
        t = F.to_timestamp("s")
        df.select(
            t.alias("t"),
            F.unix_timestamp(t).alias("epoch"),
            (t + F.expr("interval 1 day")).alias("day"),
            (t + F.expr("interval 20 hours")).alias("hours"),
            F.date_trunc("quarter", t).alias("quarter"),
            F.to_date(t).alias("date"),
        ).orderBy("t").show()


def case_datetime_patterns(spark):
    df = spark.createDataFrame([(datetime(2022, 1, 2, 0, 7, 9, 45000),)], "t timestamp")
    patterns = [
        "d/M/yy",
        "EEE, dd MMMM yyyy",
        "h:mm a",
        "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
        "D QQQ",
        "SSS",
    ]
    print(*df.select([F.date_format("t", p) for p in patterns]).first(), sep="\n")
    inputs = [
        ("5/3/68", "d/M/yy"),
        ("5/3/2021", "dd/MM/yyyy"),
        ("09-FEB-2020", "dd-MMM-yyyy"),
        ("2020-02-09 12:15 AM", "yyyy-MM-dd hh:mm a"),
        ("202002", "yyyyMM"),
    ]
    print(*df.select([F.try_to_timestamp(F.lit(s), F.lit(p)) for s, p in inputs]).first(), sep="\n")


def case_java_regular_expressions(spark):
    df = texts(spark, "fooBar 1234567", "naïve aa.b.", "end7\n")
    columns = [
        F.regexp_replace("s", r"(\d)(?=(\d{3})+$)", "$1,"),
        F.regexp_replace("s", r"(\w)\1", "$1x"),
        F.regexp_extract("s", r"^(\w+)", 1),
        F.regexp_extract("s", r"(\d+)$", 1),
        F.split("s", r"(?<=[a-z])(?=[A-Z])|\."),
        df.s.rlike(r"\p{Upper}"),
    ]
    dump(df.select([column.alias(f"c{i}") for i, column in enumerate(columns)]))


def case_double_to_text(spark):
    values = [3.0, 9999999.0, 1e7, 12345678.25, 0.001, 0.00025, 0.1 + 0.2, -0.0, 1e21, INF, NAN]
    df = spark.createDataFrame([(x,) for x in values], "x double")
    dump(df.select(df.x.cast("string"), df.x.cast("float").cast("string").alias("single")))


def case_show_layout(spark):
    data = [
        (
            1,
            "a sentence that is much too long",
            [1.0, None],
            {"k": None},
            (None, True),
            b"\x01\xfe",
        ),
        (2, "東京\tx\ny", [], {}, None, None),
        (3, None, None, None, ("z", False), b""),
    ]
    schema = (
        "n int, s string, xs array<double>, m map<string,int>,"
        " p struct<a:string,b:boolean>, raw binary"
    )
    df = spark.createDataFrame(data, schema).orderBy("n")
    df.show()
    df.show(2, truncate=False)
    df.select("n", "s").show(1, truncate=6, vertical=True)
    df.select("n").filter("n > 9").show()


def case_create_dataframe_infers_types(spark):
    dump(
        spark.createDataFrame(
            [{"zone": "n", "count": None}, {"zone": None, "count": 4, "extra": 0.5}]
        )
    )
    dump(
        spark.createDataFrame(
            [(1, [None, 2], {"a": 1.0}, Row(y=1, x="s"), Decimal("1.5"), date(2020, 1, 1))]
        )
    )
    dump(spark.createDataFrame([Row(b=1, a=True)], ["first", "second"]))
    attempt("only null", lambda: spark.createDataFrame([(None,)], ["v"]))
    attempt("int and float", lambda: spark.createDataFrame([(1,), (2.5,)], ["v"]))
