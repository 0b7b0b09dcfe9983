"""A write is all or nothing."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from pyspark.errors import PySparkException

from . import kills, programs


@pytest.mark.parametrize("mode", kills.MODES)
def test_a_killed_writer_leaves_a_whole_table(spark, tmp_path, mode):
    path, version, draw = tmp_path / "table", 0, random.Random(1)
    for _ in range(4):
        version = kills.kill_a_writer(spark, path, mode, version, draw) + 1
    kills.write(spark, path, mode, version)
    assert kills.found(spark, path) == kills.expected(mode, version)
    assert kills.leftovers(tmp_path) == []
    assert len(list(path.rglob("part-*"))) == len(spark.read.parquet(path).inputFiles())


_STUCK_WRITER = """
stuck = sys.argv[2]
def wait_at_the_end(n):
    if n == 3:
        open(stuck, "w").close()
        while os.path.exists(stuck):
            time.sleep(0.01)
    return (n,)
rows = spark.createDataFrame(sc.range(0, 4, 1, 4).map(wait_at_the_end), "id long")
rows.write.parquet(sys.argv[1], sys.argv[3])
"""


def test_a_killed_first_write_leaves_no_table(spark, tmp_path):
    path, stuck = tmp_path / "table", tmp_path / "stuck"
    with programs.start(_STUCK_WRITER, path, stuck, "error") as writer:
        programs.wait_until(stuck.exists)
        writer.kill()
    stuck.unlink()
    assert not path.exists()
    spark.range(2).write.parquet(path)
    assert kills.leftovers(tmp_path) == []


def test_the_files_of_a_living_writer_are_no_leftovers(spark, tmp_path):
    path, stuck = tmp_path / "table", tmp_path / "stuck"
    spark.range(10, 11).write.parquet(path)
    with programs.start(_STUCK_WRITER, path, stuck, "append") as writer:
        programs.wait_until(stuck.exists)
        try:
            spark.range(11, 12).write.parquet(path, "append")
            assert spark.read.parquet(path).count() == 2
        finally:
            stuck.unlink()
    assert writer.returncode == 0
    assert sorted(row.id for row in spark.read.parquet(path).collect()) == [0, 1, 2, 3, 10, 11]


def test_appends_from_several_threads_all_count(spark, tmp_path):
    def append(n):
        spark.range(n, n + 1).write.parquet(tmp_path / "table", "append")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(append, range(40)))
    assert sorted(row.id for row in spark.read.parquet(tmp_path / "table").collect()) == [
        *range(40)
    ]


# A limit on the size of files fails a write as a full disk does, and needs no privileges.
_ON_A_FULL_DISK = """
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
rows = spark.range(0, 3_000_000, 1, 2).selectExpr("sha2(string(id), 256) value")
try:
    {action}
except Exception as error:
    print(repr(str(error)))
print(spark.range(5).count())
"""


@pytest.mark.parametrize("mode", ["overwrite", "append"])
@pytest.mark.parametrize("source", ["parquet", "csv", "json", "text"])
def test_a_full_disk_during_a_write(spark, tmp_path, source, mode):
    path = tmp_path / "table"
    spark.sql("SELECT 'old' value").write.save(path, source)
    before = sorted(tmp_path.rglob("*"))
    action = f"rows.limit(20_000).write.save(sys.argv[1], {source!r}, {mode!r})"
    error, afterwards = programs.run(_ON_A_FULL_DISK.format(action=action), path)
    assert "TASK_WRITE_FAILED" in error and "too large" in error
    assert (afterwards, sorted(tmp_path.rglob("*"))) == ("5", before)
    assert spark.read.load(path, source).collect() == [("old",)]


def test_a_full_disk_during_a_spill(spark, tmp_path):
    path, scratch = tmp_path / "table", tmp_path / "scratch"
    spark.range(3).write.parquet(path)
    program = _ON_A_FULL_DISK.format(
        action="rows.sort('value').write.save(sys.argv[1], mode='overwrite')"
    )
    settings = {"spark.driver.memory": "64m", "spark.local.dir": scratch}
    error, afterwards = programs.run(program, path, settings=settings)
    assert "SPILL_FAILED" in error and "spark.local.dir" in error
    assert (afterwards, list(scratch.iterdir())) == ("5", [])
    assert spark.read.parquet(path).count() == 3


@pytest.mark.parametrize("source", ["parquet", "csv", "json"])
@pytest.mark.parametrize("how", ["static", "dynamic"])
def test_overwriting_what_the_query_reads(spark, tmp_path, source, how):
    def read():
        return spark.read.load(tmp_path / "table", source, "id long, part int")

    def write(df):
        df.write.save(tmp_path / "table", source, "overwrite", "part", partitionOverwriteMode=how)

    write(spark.range(100).selectExpr("id", "id % 2 part"))
    write(read().selectExpr("id + 100 id", "1 - part part"))
    assert sorted(read().collect()) == [(n + 100, 1 - n % 2) for n in range(100)]


def test_appending_what_the_query_reads(spark, tmp_path):
    spark.range(100).write.parquet(tmp_path / "table")
    spark.read.parquet(tmp_path / "table").write.parquet(tmp_path / "table", "append")
    assert spark.read.parquet(tmp_path / "table").count() == 200


def test_overwriting_the_one_file_that_the_query_reads(spark, tmp_path):
    (path := tmp_path / "data.csv").write_text("1\n2\n")
    spark.read.csv(path).write.csv(path, "overwrite")
    assert spark.read.csv(path).collect() == [("1",), ("2",)]


@pytest.mark.parametrize("name", ["part", "../up", "_hidden", ".hidden"])
def test_partition_values_stay_inside_the_folder(spark, tmp_path, name):
    values = ["../x", "..", ".", "a/../../../b", f"{tmp_path}/x", "a\\b", "%2F", "a=b", "\0", "\n"]
    values += ["*", " ", "東", "a+b", "_SUCCESS"]
    path = tmp_path / "deep" / "table"
    df = spark.createDataFrame(list(enumerate(values)), ["n", name])
    df.write.partitionBy(name).parquet(path)
    assert {file.parent.parent for file in tmp_path.rglob("part-*")} == {path}
    assert sorted(spark.read.parquet(path).collect()) == list(enumerate(values))


def test_a_partition_value_too_long_for_a_folder(spark, tmp_path):
    with pytest.raises(PySparkException, match="too long"):
        spark.sql("SELECT 1 n, repeat('x', 300) p").write.partitionBy("p").csv(tmp_path / "table")
    assert list(tmp_path.iterdir()) == []
