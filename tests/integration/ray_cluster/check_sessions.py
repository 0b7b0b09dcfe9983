"""Joining and leaving a cluster."""

import os
import shutil
import socket
from pathlib import Path

import firesteel
import pytest
import ray
from firesteel import SparkConf, SparkContext
from firesteel.errors import PySparkException
from firesteel.sql import SparkSession

from tests.faults import s3

from .support import objects_in_store, wait_for


@pytest.fixture(autouse=True)
def no_session():
    if session := SparkSession.getActiveSession():
        session.stop()
    assert not ray.is_initialized()


def test_with_no_cluster_the_error_says_how_to_start_one(monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    with pytest.raises(PySparkException, match="RAY_ADDRESS is not set.*ray start --head"):
        SparkContext("ray")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("RAY_ADDRESS", "{}:{}".format(*closed.getsockname()))
        with pytest.raises(PySparkException, match="Cannot join Ray at.*ray start --head"):
            SparkContext("ray")
    monkeypatch.setenv("RAY_ADDRESS", "ray://127.0.0.1:1")
    with pytest.raises(PySparkException, match="ray job submit"):
        SparkContext("ray")


@pytest.mark.parametrize("key", ["spark.executor.memory", "spark.executor.cores"])
def test_a_bad_setting_is_named(key):
    with pytest.raises(ValueError, match=key):
        SparkContext("ray", conf=SparkConf().set(key, "lots"))


def test_another_version_is_refused_at_the_start(nodes, monkeypatch):
    real = firesteel.__version__
    monkeypatch.setattr(firesteel, "__version__", "0.0.1")
    with pytest.raises(PySparkException, match=f"firesteel {real}.*driver has firesteel 0.0.1"):
        SparkContext("ray")


def test_small_executors_spill_and_stop_frees_everything(nodes):
    settings = {
        "spark.executor.instances": "1",
        "spark.executor.memory": "16m",
        "spark.executorEnv.GREETING": "hello",
    }
    with ray.init():
        with SparkContext("ray", conf=SparkConf().setAll(settings.items())) as sc:
            assert sc.defaultParallelism == 1
            shared = sc.broadcast(bytes(1 << 20))
            rows = sc.range(100_000).map(lambda n: (-n, len(shared.value))).sortByKey().cache()
            assert rows.first() == (-99_999, 1 << 20)
            [(greeting, folder, *processes)] = sc.runJob(
                rows,
                lambda _: [(os.environ["GREETING"], files(), os.getpid(), os.getppid())],
            )
            assert greeting == "hello" and Path(folder).exists() and objects_in_store() > 0
        assert ray.is_initialized()
        assert not Path(folder).parent.exists()
        wait_for(lambda: objects_in_store() == 0)
        wait_for(lambda: not any(map(is_running, processes)))


@pytest.mark.skipif(not shutil.which("weed"), reason="SeaweedFS is not on the PATH")
def test_executors_use_the_drivers_object_store(nodes, tmp_path, monkeypatch):
    with s3.seaweedfs(tmp_path) as server:
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", s3.ACCESS_KEY)
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", s3.SECRET_KEY)
        for name in ("AWS_ENDPOINT_URL", "AWS_METADATA_ENDPOINT"):
            monkeypatch.setenv(name, f"http://{s3.HOST}:{server.port}")
        with SparkSession.builder.master("ray").getOrCreate() as spark:
            spark.range(0, 100, 1, 4).write.parquet(f"s3://{s3.BUCKET}/numbers")
            numbers = spark.read.parquet(f"s3://{s3.BUCKET}/numbers")
            assert sorted(row.id for row in numbers.collect()) == list(range(100))


def files():
    return firesteel.SparkFiles.getRootDirectory()


def is_running(process):
    try:
        return ") Z " not in Path(f"/proc/{process}/stat").read_text()
    except OSError:
        return False
