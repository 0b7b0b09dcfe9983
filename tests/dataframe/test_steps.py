"""Choosing, renaming, ordering, joining and reshaping."""

import copy

import pytest
from pyspark import StorageLevel
from pyspark.errors import AnalysisException, PySparkTypeError
from pyspark.sql import Observation, Row
from pyspark.sql import functions as F
from pyspark.sql.types import IntegerType, LongType, StringType, StructField, StructType


def rows(df):
    return [tuple(row) for row in df.collect()]


def bag(df):
    return sorted(rows(df), key=repr)


@pytest.fixture
def trees(spark):
    data = [("ash", 30, 1.5), ("elm", 10, 2.5), ("oak", 20, 2.5)]
    return spark.createDataFrame(data, "name string, age int, height double")


def test_indexing(trees):
    assert trees[["age", "name"]].columns == ["age", "name"]
    assert rows(trees[trees[1] > 25].select(trees.name)) == [("ash",)]
    assert "height" in dir(trees)
    assert copy.copy(trees).count() == 3
    with pytest.raises(AttributeError, match="Did you mean `height`"):
        _ = trees.heigth
    with pytest.raises(PySparkTypeError):
        trees.select(1.5)


def test_renames_apply_in_turn_and_ignore_case(trees):
    renamed = trees.withColumnsRenamed({"AGE": "years", "years": "span", "absent": "x"})
    assert renamed.columns == ["name", "span", "height"]
    assert rows(renamed.filter(trees.height < 2).select(trees.name)) == [("ash",)]


def test_columns_by_regular_expression(trees):
    assert trees.select(trees.colRegex("`(?!AGE).*e.*`")).columns == ["name", "height"]


@pytest.mark.parametrize(
    ("keys", "options", "names"),
    [
        (["age"], {}, "elm oak ash"),
        ([-2], {}, "ash oak elm"),
        ([["height", "age"]], {"ascending": [False, True]}, "elm oak ash"),
        ([3, "name"], {"ascending": False}, "oak elm ash"),
    ],
)
def test_sort_keys(trees, keys, options, names):
    assert [row.name for row in trees.orderBy(*keys, **options).collect()] == names.split()


def test_ends_of_a_partitioned_table(spark):
    df = spark.range(0, 40, 1, 9).filter("id < 25")
    assert [row.id for row in df.tail(8)] == list(range(17, 25))
    assert df.tail(99) == df.collect() == list(df.toLocalIterator())
    assert rows(df.offset(3).limit(2)) == [(3,), (4,)]
    assert (df.head(), df.head(0), df.filter("id < 0").first()) == (Row(id=0), [], None)
    assert df.filter("id < 0").isEmpty() and not df.isEmpty()
    with pytest.raises(AnalysisException):
        df.limit(-1).collect()


def test_index_runs_on_across_uneven_partitions(spark):
    df = spark.range(0, 30, 1, 6).filter("id % 4 = 0 and id not between 5 and 15").zipWithIndex()
    assert rows(df) == [(0, 0), (4, 1), (16, 2), (20, 3), (24, 4), (28, 5)]


@pytest.mark.parametrize(
    ("how", "expected"),
    [
        ("inner", [(2, "b", "x")]),
        ("left", [(1, "a", None), (2, "b", "x")]),
        ("right", [(2, "b", "x"), (3, None, "y")]),
        ("full", [(1, "a", None), (2, "b", "x"), (3, None, "y")]),
        ("semi", [(2, "b")]),
        ("anti", [(1, "a")]),
    ],
)
def test_joins(spark, how, expected):
    left = spark.createDataFrame([(1, "a"), (2, "b")], "k int, l string")
    right = spark.createDataFrame([(2, "x"), (3, "y")], "k int, r string")
    assert bag(left.join(right, "k", how)) == expected


def test_join_on_a_list_of_conditions(trees):
    a, b = trees.alias("a"), trees.alias("b")
    pairs = a.join(b, [F.col("a.height") == F.col("b.height"), F.col("a.age") < F.col("b.age")])
    assert rows(pairs.select("a.name", "b.name")) == [("elm", "oak")]


def test_nearest_rows(spark, trees):
    wanted = spark.createDataFrame([(12,), (29,)], "target int")
    near = wanted.nearestByJoin(trees, F.abs(wanted.target - trees.age), 2, "exact", "distance")
    assert bag(near.select("target", "name")) == [
        (12, "elm"),
        (12, "oak"),
        (29, "ash"),
        (29, "oak"),
    ]


def test_union_by_name_reaches_into_structs_and_arrays(spark):
    left = spark.createDataFrame([(1, [(2, 3)])], "k int, xs array<struct<a:int,b:int>>")
    right = spark.createDataFrame([([(4, 5), None], 6)], "xs array<struct<c:int,a:int>>, K long")
    both = left.unionByName(right, allowMissingColumns=True)
    assert both.schema.simpleString() == "struct<k:bigint,xs:array<struct<a:int,b:int,c:int>>>"
    assert rows(both) == [(1, [(2, 3, None)]), (6, [(5, None, 4), None])]
    with pytest.raises(AnalysisException):
        left.unionByName(right.withColumnRenamed("K", "j"))


def test_to_matches_a_schema_by_name(trees):
    schema = StructType(
        [
            StructField("AGE", LongType()),
            StructField("height", StringType()),
            StructField("absent", IntegerType()),
        ]
    )
    assert trees.to(schema).schema == schema
    assert rows(trees.to(schema))[0] == (30, "1.5", None)
    for field in (StructField("name", LongType()), StructField("age", LongType(), False)):
        with pytest.raises(AnalysisException):
            trees.to(StructType([field]))


def test_unpivot_and_transpose(trees):
    assert bag(trees.limit(1).unpivot("name", None, "what", "v")) == [
        ("ash", "age", 30.0),
        ("ash", "height", 1.5),
    ]
    turned = trees.orderBy("age").transpose()
    assert turned.columns == ["key", "ash", "elm", "oak"]
    assert rows(turned) == [("age", 30.0, 10.0, 20.0), ("height", 1.5, 2.5, 2.5)]


def test_grouping(trees):
    groups = trees.groupBy("height")
    assert bag(groups.count()) == [(1.5, 1), (2.5, 2)]
    assert groups.max().columns == ["height", "max(age)", "max(height)"]
    assert bag(groups.agg({"age": "mean"})) == [(1.5, 30.0), (2.5, 15.0)]
    assert bag(trees.rollup(3).sum("age")) == [(1.5, 30), (2.5, 30), (None, 60)]
    assert trees.cube("name", "height").count().count() == 3 + 3 + 2 + 1
    sets = trees.groupingSets([["height"], []], "height").count()
    assert bag(sets) == [(1.5, 1), (2.5, 2), (None, 3)]
    with pytest.raises(AnalysisException):
        groups.sum("name")


def test_pivot_finds_its_values(trees):
    wide = trees.groupBy("height").pivot("name").sum("age").orderBy("height")
    assert wide.columns == ["height", "ash", "elm", "oak"]
    assert rows(wide) == [(1.5, 30, None, None), (2.5, None, 10, 20)]


def test_partitioning(spark):
    df = spark.range(0, 12, 1, 4)
    by_id = df.withColumn("to", (df.id % 3).cast("int")).repartitionById(3, "to")
    assert by_id.filter(F.spark_partition_id() != F.col("to")).count() == 0
    ranges = df.repartitionByRange(2, F.desc("id")).rdd.glom().collect()
    assert min(ranges[0]) > max(ranges[1])
    shaped = [df.repartition(5), df.coalesce(2), df.hint("repartition", 3, "id")]
    assert [frame.rdd.getNumPartitions() for frame in shaped] == [5, 2, 3]


def test_cache_computes_once(spark):
    calls = spark.sparkContext.accumulator(0)

    def noted(n):
        calls.add(1)
        return n

    df = spark.range(6).select(F.udf(noted, "long")("id")).persist(StorageLevel.DISK_ONLY)
    assert df.collect() == df.collect()
    assert (calls.value, df.is_cached, df.storageLevel.useMemory) == (6, True, False)
    assert not df.unpersist().is_cached
    frozen = df.localCheckpoint()
    assert frozen.collect() == frozen.collect()
    assert calls.value == 12


def test_iterating_runs_a_shuffle_once(spark):
    calls = spark.sparkContext.accumulator(0)
    noted = F.udf(lambda n: calls.add(1) or n, "long")
    shuffled = spark.range(40).select(noted("id")).repartition(8)
    assert sorted(row[0] for row in shuffled.toLocalIterator()) == list(range(40))
    assert calls.value == 40


def test_observation(trees):
    seen = Observation()
    assert trees.observe(seen, F.max("age").alias("oldest")).filter("age < 15").count() == 1
    assert seen.get == {"oldest": 30}


def test_rows_as_rdds(trees):
    assert trees.rdd.map(lambda row: row.age).sum() == 60
    assert trees.toJSON().first() == '{"name":"ash","age":30,"height":1.5}'
