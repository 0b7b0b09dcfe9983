import gzip
import os
import shutil
import zipfile
from pathlib import Path

import pytest
from pyspark import SparkFiles
from pyspark.errors import AnalysisException, PythonException


def visible(folder):
    return sorted(name for name in os.listdir(folder) if not name.startswith("."))


def test_text_has_a_file_for_each_partition(sc, tmp_path):
    out = tmp_path / "out"
    sc.parallelize(["é", (1, 2)], 3).saveAsTextFile(str(out))
    assert visible(out) == ["_SUCCESS", "part-00000", "part-00001", "part-00002"]
    assert sc.textFile(str(out)).collect() == ["é", "(1, 2)"]


def test_compressed_text(sc, tmp_path):
    out = tmp_path / "out"
    sc.parallelize("ab", 1).saveAsTextFile(str(out), "org.apache.hadoop.io.compress.GzipCodec")
    assert gzip.decompress((out / "part-00000.gz").read_bytes()) == b"a\nb\n"
    assert sc.textFile(str(out)).collect() == ["a", "b"]
    assert sc.wholeTextFiles(str(out)).values().collect() == ["a\nb\n"]


def test_text_is_split_and_read_late(sc, tmp_path):
    rdd = sc.textFile(f"{tmp_path}/a.txt,file://{tmp_path}/b*", 4)
    lines = [f"line {n}" for n in range(1000, 1400)]
    (tmp_path / "a.txt").write_text("\n".join(lines[:200]) + "\n")
    (tmp_path / "b.txt").write_text("\n".join(lines[200:]) + "\n")
    assert (rdd.getNumPartitions(), rdd.count(), rdd.collect()) == (4, 400, lines)


def test_text_as_bytes(sc, tmp_path):
    (tmp_path / "a.txt").write_bytes(b"caf\xe9\n\x80\xff\n")
    assert sc.textFile(str(tmp_path), use_unicode=False).collect() == [b"caf\xe9", b"\x80\xff"]
    with pytest.raises(PythonException, match="use_unicode"):
        sc.wholeTextFiles(str(tmp_path)).count()


def test_missing_path_is_named(sc, tmp_path):
    for read in (sc.textFile, sc.binaryFiles):
        with pytest.raises(AnalysisException, match="absent"):
            read(str(tmp_path / "absent")).count()


def test_binary_files_and_records(sc, tmp_path):
    (tmp_path / "a").write_bytes(b"abcdef")
    assert sc.binaryFiles(str(tmp_path)).collect() == [(f"file:{tmp_path}/a", b"abcdef")]
    assert sc.binaryRecords(str(tmp_path), 3).collect() == [b"abc", b"def"]
    with pytest.raises(ValueError, match="whole records of 4"):
        sc.binaryRecords(str(tmp_path), 4).count()


def test_pickles_come_back(sc, tmp_path):
    rows = [{"n": n, "text": "x" * 100} for n in range(5000)]
    sc.parallelize(rows, 3).saveAsPickleFile(str(tmp_path / "out"))
    assert sc.pickleFile(str(tmp_path / "out")).collect() == rows


def test_pickles_that_spark_wrote(sc, tmp_path):
    copy = Path(shutil.copy(Path(__file__).with_name("written_by_spark.pickles"), tmp_path))
    assert sc.pickleFile(str(copy)).collect() == list(range(25))
    copy.write_bytes(copy.read_bytes()[:-5])
    with pytest.raises(PythonException, match="damaged"):
        sc.pickleFile(str(copy)).count()


@pytest.mark.parametrize("method", ["saveAsTextFile", "saveAsPickleFile"])
def test_save_is_all_or_nothing(sc, tmp_path, method):
    with pytest.raises(PythonException):
        getattr(sc.range(-3, 1).map(lambda n: 1 / n), method)(str(tmp_path / "out"))
    assert os.listdir(tmp_path) == []
    with pytest.raises(AnalysisException, match="PATH_ALREADY_EXISTS"):
        getattr(sc.range(3), method)(str(tmp_path))


def test_added_file_is_a_copy(sc, tmp_path):
    (tmp_path / "rate.txt").write_text("7")
    sc.addFile(str(tmp_path / "rate.txt"))
    (tmp_path / "rate.txt").write_text("8")
    assert sc.range(1).map(lambda _: Path(SparkFiles.get("rate.txt")).read_text()).first() == "7"
    with pytest.raises(IsADirectoryError, match="recursive=True"):
        sc.addFile(str(tmp_path))


def test_added_archive_is_unpacked_and_importable(sc, tmp_path):
    with zipfile.ZipFile(tmp_path / "extra.zip", "w") as archive:
        archive.writestr("zipped_module.py", "ANSWER = 42")
    sc.range(2).map(str).count()  # workers that are already running must find it too
    sc.addArchive(f"{tmp_path}/extra.zip#unpacked")
    sc.addPyFile(str(tmp_path / "extra.zip"))
    assert os.listdir(SparkFiles.get("unpacked")) == ["zipped_module.py"]
    assert sc.range(2).map(lambda _: __import__("zipped_module").ANSWER).collect() == [42, 42]
    with pytest.raises(ValueError, match="plain folder name"):
        sc.addArchive(f"{tmp_path}/extra.zip#../outside")
