"""Reads and writes against a real S3 server, SeaweedFS, whose `weed` must be on the PATH."""

import io
import itertools
import os
import random
import shutil
import signal
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet as pq
import pytest
from faults import kills, programs, s3
from pyspark.errors import PySparkException

pytestmark = pytest.mark.skipif(not shutil.which("weed"), reason="SeaweedFS is not on the PATH")

_folders = itertools.count()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with s3.seaweedfs(tmp_path_factory.mktemp("seaweedfs")) as running:
        yield running


@pytest.fixture(autouse=True)
def proxy(server, monkeypatch):
    """Every test has keys and an endpoint, so that no address but the proxy's is asked."""
    with s3.Proxy(server.port) as running:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", s3.ACCESS_KEY)
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", s3.SECRET_KEY)
        for name in ("AWS_ENDPOINT_URL", "AWS_METADATA_ENDPOINT"):
            monkeypatch.setenv(name, running.url)
        monkeypatch.setenv("NO_PROXY", s3.HOST)
        yield running
        running.shutdown()


@pytest.fixture
def key():
    return f"test{next(_folders)}"


@pytest.fixture
def url(key):
    return f"s3://{s3.BUCKET}/{key}"


def ids(df):
    return sorted(row.id for row in df.collect())


@pytest.mark.parametrize("scheme", ["s3", "s3a"])
@pytest.mark.parametrize("codec", ["none", "gzip"])
@pytest.mark.parametrize("source", ["parquet", "csv", "json", "text"])
def test_each_format(spark, key, scheme, codec, source):
    url = f"{scheme}://{s3.BUCKET}/{key}"
    df = spark.range(0, 100, 1, 3).selectExpr("concat('é \"', id) value")
    df.write.save(url, source, compression=codec)
    assert sorted(spark.read.load(url, source).collect()) == sorted(df.collect())


def test_other_programs_files_both_ways(spark, server, key, url):
    server.put(f"{key}/my data/売上 100%+.csv", "\ufeffid;s\r\n1;é\r\n".encode())
    df = spark.read.csv(f"{url}/my data/売上 100%+.csv", header=True, inferSchema=True)
    df.write.option("path", f"{url}/out/").save()
    [name] = [name for name in server.keys(f"{key}/out") if name.endswith(".parquet")]
    assert pq.read_table(io.BytesIO(server.get(name))).to_pylist() == [{"id": 1, "s": "é"}]
    assert spark.sql(f"SELECT * FROM parquet.`{url}/out`").collect() == [(1, "é")]


def test_text_of_an_rdd(sc, url):
    sc.range(0, 50, 1, 3).saveAsTextFile(url)
    assert sc.textFile(url, 7).map(int).collect() == list(range(50))


def test_modes(spark, server, key, url):
    spark.range(2).write.parquet(url)
    spark.range(7, 8).write.parquet(f"{url}-neighbour")
    with pytest.raises(PySparkException, match="PATH_ALREADY_EXISTS"):
        spark.range(9).write.parquet(url)
    spark.range(9).write.parquet(url, "ignore")
    spark.range(2, 4).write.parquet(url, "append")
    assert ids(spark.read.parquet(url)) == [0, 1, 2, 3]
    spark.read.parquet(url).selectExpr("id + 10 id").coalesce(1).write.parquet(url, "overwrite")
    assert ids(spark.read.parquet(url)) == [10, 11, 12, 13]
    assert (len(server.keys(key)), ids(spark.read.parquet(f"{url}-neighbour"))) == (2, [7])


def test_partitions(spark, proxy, url):
    rows = list(enumerate(["a", "b c", "../x", "50%", "東", "a+b#?", None]))
    spark.createDataFrame(rows, "id int, p string").write.partitionBy("p").parquet(url)
    new = spark.createDataFrame([(9, "a")], "id int, p string").write.partitionBy("p")
    new.save(url, mode="overwrite", partitionOverwriteMode="dynamic")
    df = spark.read.parquet(url)
    assert sorted(df.collect()) == [*rows[1:], (9, "a")]
    proxy.requests.clear()
    assert ids(df.where("p = 'b c'")) == [1]
    assert len({path for _, path, *_ in proxy.requests if ".parquet" in path}) == 1


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("*/a.csv", [0, 2]), ("2024/*", [0, 1]), ("20{24,25}/[b-z].csv", [1]), ("202?", [0, 1, 2])],
)
def test_globs(spark, server, key, url, pattern, expected):
    for number, name in enumerate(["2024/a.csv", "2024/b.csv", "2025/a.csv", "2024/_hidden"]):
        server.put(f"{key}/{name}", b"%d" % number)
    assert ids(spark.read.csv(f"{url}/{pattern}", "id int")) == expected


def test_what_is_missing_is_named(spark, url):
    with pytest.raises(PySparkException, match=f"PATH_NOT_FOUND.*{url}"):
        spark.read.parquet(url)
    with pytest.raises(PySparkException, match="no-such-bucket"):
        spark.read.parquet("s3://no-such-bucket/data")


def test_more_objects_than_a_page_of_a_listing(spark, server, proxy, key, url):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: server.put(f"{key}/{n}.json", b'{"id": %d}' % n), range(1100)))
    assert ids(spark.read.json(url, "id int")) == list(range(1100))
    assert any("continuation-token" in path for _, path, *_ in proxy.requests)
    spark.range(1).coalesce(1).write.json(url, "overwrite")
    assert len(server.keys(key)) == 2


def test_a_large_file_goes_up_in_parts_and_comes_down_in_ranges(spark, proxy, url):
    df = spark.range(0, 400_000, 1, 1).selectExpr("id", "sha2(string(id), 256) s")
    df.write.parquet(url, compression="none")
    assert any("partNumber=2" in path for _, path, *_ in proxy.requests)
    proxy.requests.clear()
    assert spark.read.parquet(url).agg({"id": "max"}).first()[0] == 399_999
    reads = [(span, size) for _, path, span, size in proxy.requests if path.endswith(".parquet")]
    assert all(span for span, _ in reads)
    assert 0 < sum(size for _, size in reads) < 400_000 * 64 / 2
    assert spark.read.parquet(url).exceptAll(df).count() == 0


def test_splits_of_one_text_object(spark, server, key, url):
    server.put(key, b"".join(b"%d\r\n" % n for n in range(5000)))
    session = spark.newSession()
    session.conf.set("spark.sql.files.maxPartitionBytes", 4000)
    assert ids(session.read.csv(url, "id int")) == list(range(5000))


@pytest.mark.parametrize("trouble", [500, 503, "drop"])
def test_failed_requests_are_tried_again(spark, proxy, url, trouble):
    count = itertools.count()
    proxy.trouble = lambda method, path: None if method == "POST" or next(count) % 3 else trouble
    spark.range(9).write.parquet(url)
    spark.range(5).write.parquet(url, "overwrite")
    assert ids(spark.read.parquet(url)) == list(range(5))


def test_a_download_that_breaks_off_is_resumed(spark, server, proxy, key, url):
    server.put(f"{key}/data.csv", b"".join(b"%d\n" % n for n in range(5000)))
    cuts = ["cut"] * 2
    proxy.trouble = lambda method, path: cuts.pop() if cuts and path.endswith(".csv") else None
    assert (ids(spark.read.csv(url, "id int")), cuts) == (list(range(5000)), [])


@pytest.mark.parametrize("mode", kills.MODES)
def test_the_store_refuses_every_change_from_some_point_on(spark, server, proxy, key, url, mode):
    """This is what a writer leaves that is cut off at each of its steps in turn."""
    kills.write(spark, url, mode, version := 0)
    for allowed in range(0, 20):
        changes = itertools.count(-allowed)
        proxy.trouble = lambda method, _, left=changes: (
            403 if method not in ("GET", "HEAD") and next(left) >= 0 else None
        )
        try:
            kills.write(spark, url, mode, version + 1)
            version += 1
        except PySparkException as error:
            assert url in str(error)
        assert kills.found(spark, url) == kills.expected(mode, version)
    assert 0 < version < 20


@pytest.mark.parametrize("mode", kills.MODES)
def test_a_killed_writer_leaves_a_whole_table(spark, url, mode):
    version, draw = 0, random.Random(1)
    for _ in range(3):
        version = kills.kill_a_writer(spark, url, mode, version, draw) + 1


def test_a_failed_job_leaves_the_old_objects_alone(spark, server, key, url):
    spark.range(3).write.parquet(url)
    before = server.keys(key)
    with pytest.raises(PySparkException, match="DIVIDE_BY_ZERO"):
        spark.range(0, 8, 1, 8).selectExpr("1 / (id - 7) id").write.parquet(url, "overwrite")
    assert server.keys(key) == before


def test_a_failed_save_of_an_rdd_leaves_nothing(sc, server, key, url):
    with pytest.raises(PySparkException, match="ZeroDivisionError"):
        sc.range(0, 8, 1, 8).map(lambda n: 1 / (n - 7)).saveAsTextFile(url)
    assert server.keys(key) == []


def test_ctrl_c_stops_a_request_that_hangs(proxy, url):
    asked, released = threading.Event(), threading.Event()
    proxy.trouble = lambda *_: (asked.set(), released.wait(), "drop")[-1]
    program = """
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        spark.read.parquet(sys.argv[1])
    except KeyboardInterrupt:
        print(spark.range(5).count())
    """
    with programs.start(program, url) as process:
        try:
            assert asked.wait(programs.PATIENCE)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=programs.PATIENCE)[0] == "5\n"
        finally:
            released.set()
            process.kill()


@pytest.mark.parametrize("prefix", ["spark.hadoop.fs.s3a", "fs.s3a", "fs.s3a.bucket.lake"])
def test_settings_come_before_the_environment(spark, server, proxy, url, monkeypatch, prefix):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    session = spark.newSession()
    session.conf.set(f"{prefix}.access.key", s3.ACCESS_KEY)
    session.conf.set(f"{prefix}.secret.key", s3.SECRET_KEY)
    session.conf.set(f"{prefix}.endpoint", f"{s3.HOST}:{server.port}")
    session.conf.set(f"{prefix}.connection.ssl.enabled", False)
    session.conf.set(f"{prefix}.path.style.access", True)
    session.range(3).write.csv(url)
    assert (session.read.csv(url).count(), proxy.requests) == (3, [])


def test_secrets_are_not_shown(spark, proxy, url, capfd):
    session = spark.newSession()
    session.conf.set("fs.s3a.secret.key", s3.SECRET_KEY)
    session.range(3).write.parquet(url)
    for mode in ("simple", "extended", "formatted", "cost"):
        session.read.parquet(url).explain(mode)
    session.sql("SET").show(100, truncate=False)
    session.conf.set("fs.s3a.secret.key", f"{s3.SECRET_KEY}-but-wrong")
    for path, token in [
        (url, None),
        (url, "a-session-token"),
        (f"s3://me:{s3.SECRET_KEY}@lake", None),
    ]:
        if token:
            session.conf.set("fs.s3a.session.token", token)
            proxy.trouble = lambda *_: 400
        with pytest.raises(PySparkException) as raised:
            session.read.parquet(path)
        traceback.print_exception(raised.value)
    shown = "".join(capfd.readouterr())
    assert "403" in shown and "x-amz-security-token" in shown
    assert s3.SECRET_KEY not in shown and "a-session-token" not in shown


def test_what_needs_a_local_path_says_so(spark, sc, url):
    for call in (
        lambda: spark.range(1).write.saveAsTable("remote", path=url),
        lambda: sc.wholeTextFiles(url),
        lambda: sc.range(1).saveAsPickleFile(url),
    ):
        with pytest.raises(NotImplementedError, match="s3://"):
            call()
