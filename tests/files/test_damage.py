"""A damaged file is an error that names it, never fewer or other rows."""

import random

import pytest
from pyspark.errors import PySparkException


def written(spark, folder, source, codec):
    df = spark.range(0, 3000, 1, 1).selectExpr("md5(string(id)) value")
    df.write.save(folder / "out", source, compression=codec)
    [path] = (folder / "out").glob("part-*")
    return path, df.collect()


PACKED = [("parquet", "snappy"), ("csv", "gzip"), ("json", "bzip2")]
PACKED += [("text", codec) for codec in ("gzip", "bzip2", "deflate", "zstd")]


@pytest.mark.parametrize(("source", "codec"), PACKED)
@pytest.mark.parametrize("kept", [3, 100, 20_000, -9, -1])
def test_cut_off(spark, tmp_path, source, codec, kept):
    path, _ = written(spark, tmp_path, source, codec)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(PySparkException, match=path.name):
        spark.read.load(path.parent, source, "value string").collect()


@pytest.mark.parametrize(("source", "codec"), PACKED[1:])
def test_a_changed_byte_in_a_compressed_file(spark, tmp_path, source, codec):
    path, rows = written(spark, tmp_path, source, codec)
    sound, draw = path.read_bytes(), random.Random(1)
    for _ in range(10):
        content = bytearray(sound)
        content[draw.randrange(len(content))] ^= 0x10
        path.write_bytes(content)
        try:
            assert spark.read.load(path, source, "value string").collect() == rows
        except PySparkException as error:
            assert path.name in str(error)


@pytest.mark.parametrize("codec", ["none", "snappy"])
def test_changed_bytes_in_parquet_cause_no_internal_error(spark, tmp_path, codec):
    df = spark.range(0, 40, 1, 1).selectExpr("id", "array(id, null) a", "map(string(id), 1.5) m")
    df.write.parquet(tmp_path / "out", compression=codec)
    [path] = (tmp_path / "out").glob("part-*")
    sound, draw, errors = path.read_bytes(), random.Random(2), []
    for _ in range(400):
        content = bytearray(sound)
        content[draw.randrange(len(content))] = draw.randrange(256)
        path.write_bytes(content)
        try:
            spark.read.schema(df.schema).parquet(path).where("id >= 0").collect()
        except PySparkException as error:
            errors.append(str(error))
    assert errors
    assert [error for error in errors if path.name not in error or "INTERNAL" in error] == []


@pytest.mark.parametrize("name", ["wrong.parquet", "wrong.csv.gz", "wrong.csv.zst"])
def test_a_file_of_another_kind(spark, file, name):
    with pytest.raises(PySparkException, match=name):
        spark.read.load(file("a,b\n1,2\n" * 9, name), name.split(".")[1]).collect()


def test_parquet_cut_to_nothing_among_sound_files(spark, tmp_path):
    spark.range(0, 4, 1, 2).write.parquet(tmp_path / "out")
    path = max((tmp_path / "out").glob("part-*"))
    path.write_bytes(b"")
    with pytest.raises(PySparkException, match=path.name):
        spark.read.parquet(tmp_path / "out").collect()


@pytest.mark.parametrize("rest", ["", "\n", "\n3,c\n", '\n3,"c"\n'])
def test_an_unclosed_quote(spark, file, rest):
    with pytest.raises(PySparkException, match="sales.*line 3.*quote"):
        spark.read.csv(file('n,s\n1,"a"\n2,"b' + rest, "sales"), header=True).collect()


def test_an_unclosed_quote_with_every_option_given(spark, file):
    path = file('1,"a\n2,b\n', "sales")
    with pytest.raises(PySparkException, match="sales.*line 1.*quote"):
        spark.read.csv(path, multiLine=True, escape='"').collect()


def test_cut_off_json(spark, file):
    with pytest.raises(PySparkException, match="sales.*line 2"):
        spark.read.json(file('{"a": 1}\n{"a": 2', "sales"), "a int").collect()


def test_a_file_that_goes_between_plan_and_action(spark, file):
    path = file("a\n", "sales")
    df = spark.read.text(path)
    path.unlink()
    with pytest.raises(PySparkException, match="sales"):
        df.collect()


def test_a_folder_that_links_to_itself(spark, file, tmp_path):
    file("a\n")
    (tmp_path / "again").symlink_to(tmp_path)
    with pytest.raises(PySparkException, match="again"):
        spark.read.text(tmp_path, recursiveFileLookup=True).collect()
