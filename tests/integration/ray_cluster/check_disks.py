"""The nodes don't see the driver's disk. What needs it works, or fails whole."""

import importlib
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from firesteel import SparkFiles
from firesteel.errors import PySparkException
from firesteel.sql import functions as F


def on_both(sc, function):
    return sc.range(2, numSlices=2).map(lambda _: function()).collect()


def test_the_drivers_folder_is_really_hidden(sc, private):
    assert on_both(sc, private.exists) == [False, False]
    assert on_both(sc, Path(SparkFiles.getRootDirectory()).exists) == [False, False]


def test_broadcasts(spark, sc):
    large = sc.broadcast({"array": np.arange(2_500_000), "name": "x"})
    assert on_both(sc, lambda: int(large.value["array"][-1])) == [2_499_999] * 2
    name = F.udf(lambda _: large.value["name"])
    assert spark.range(1).select(name("id")).first()[0] == "x"
    inner = sc.broadcast(5)
    assert sc.parallelize([inner, inner], 2).map(lambda b: b.value).collect() == [5, 5]


def test_added_files_archives_and_modules(sc, private):
    (private / "words.txt").write_text("hello")
    (private / "tree" / "empty").mkdir(parents=True)
    (private / "added_module.py").write_text("VALUE = 1")
    with zipfile.ZipFile(private / "code.zip", "w") as archive:
        archive.writestr("zipped_module.py", "VALUE = 2")
    sc.addFile(str(private / "words.txt"))
    sc.addFile(str(private / "tree"), recursive=True)
    sc.addPyFile(str(private / "added_module.py"))
    sc.addPyFile(str(private / "code.zip"))
    sc.addArchive(f"{private}/code.zip#unpacked")

    def look():
        values = [importlib.import_module(f"{name}_module").VALUE for name in ("added", "zipped")]
        folders = [os.listdir(SparkFiles.get(name)) for name in ("tree", "unpacked")]
        return Path(SparkFiles.get("words.txt")).read_text(), values, folders

    assert on_both(sc, look) == [("hello", [1, 2], [["empty"], ["zipped_module.py"]])] * 2


def test_submit_with_modules_beside_the_script(private):
    (private / "shapes").mkdir()
    (private / "shapes" / "__init__.py").write_text("def square(n): return n * n")
    (private / "late.py").write_text("OFFSET = 100")
    (private / "job.py").write_text(
        "import pathlib, shapes\n"
        "from pyspark import SparkContext\n"
        "sc = SparkContext()\n"
        "squares = sc.range(4).map(shapes.square)\n"
        "print(squares.map(lambda n: n + __import__('late').OFFSET).collect())\n"
        "pathlib.Path('written.py').write_text('SIGN = -1')\n"
        "print(squares.map(lambda n: n * __import__('written').SIGN).sum())\n"
    )
    command = [sys.executable, "-m", "firesteel", "submit", "--master", "ray", "job.py"]
    done = subprocess.run(command, cwd=private, capture_output=True, text=True)
    assert done.stdout.splitlines() == ["[100, 101, 104, 109]", "-14"], done.stderr


def test_reading_what_only_the_driver_sees_names_the_path(spark, sc, private):
    (private / "rows.csv").write_text("a\nb\n")
    path = str(private / "rows.csv")
    for rows in (spark.read.csv(path), sc.textFile(path), sc.wholeTextFiles(path)):
        with pytest.raises(PySparkException, match="rows.csv"):
            rows.count()


def test_writing_where_only_the_driver_sees_leaves_nothing(spark, sc, private):
    for write in (
        spark.range(9).write.parquet,
        sc.range(9).saveAsTextFile,
        sc.range(9).saveAsPickleFile,
    ):
        with pytest.raises(PySparkException, match=private.name):
            write(str(private / "out"))
        assert list(private.iterdir()) == []


def test_files_that_all_see(spark, sc, tmp_path):
    spark.range(0, 100, 1, 4).write.parquet(str(tmp_path / "table"))
    assert spark.read.parquet(str(tmp_path / "table")).agg(F.sum("id")).first()[0] == 4950
    sc.range(9).saveAsPickleFile(str(tmp_path / "pickles"))
    assert sc.pickleFile(str(tmp_path / "pickles")).collect() == list(range(9))
    sc.setCheckpointDir(str(tmp_path))
    doubled = sc.range(5).map(lambda n: 2 * n)
    doubled.checkpoint()
    assert doubled.count() == 5 and doubled.isCheckpointed()
    assert doubled.collect() == [0, 2, 4, 6, 8]


def test_a_file_that_differs_on_the_nodes_is_refused(spark, sc, private):
    on_both(sc, lambda: private.mkdir(exist_ok=True) or (private / "a.txt").write_text("1\n"))
    (private / "a.txt").write_text("1\n2\n")
    with pytest.raises(PySparkException, match="a.txt"):
        sc.wholeTextFiles(str(private)).count()
    with pytest.raises(PySparkException, match="a.txt"):
        spark.read.text(str(private)).collect()
    sc.range(1, numSlices=1).foreach(lambda _: shutil.rmtree(private))


def test_shared_tables_of_the_driver(spark, private):
    spark.conf.set("spark.firesteel.tables.dir", str(private))
    spark.range(50).write.format("shared").options(table="t", primaryKeyFields="id").save()
    table = spark.read.format("shared").option("table", "t").load()
    assert table.join(spark.range(40, 60), "id").count() == 10
