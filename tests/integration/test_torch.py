"""The promises of firesteel.torch, with real PyTorch."""

import gc
import itertools
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import firesteel.torch as ft
import pytest
import torch
from firesteel.ml.feature import VectorAssembler
from firesteel.sql import functions as F
from torch.utils.data import DataLoader

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")

ROWS = 1003
EVERY_ROW = list(range(ROWS))


@pytest.fixture
def table(spark):
    return spark.range(0, ROWS, 1, 3).select(
        "id", (F.col("id") * 2).alias("a"), (F.col("id") / 2).alias("b")
    )


def shuffled(make, table, **options):
    return make(table, ["a", "b"], "id", **{"batch_size": 64, "shuffle": True, "seed": 5} | options)


def ids(batches):
    found = []
    for x, y in batches:
        assert torch.equal(x, torch.stack([y * 2, y / 2], dim=1))
        found += y.tolist()
    return found


def test_batches_come_in_the_tables_order(table):
    dataset = ft.dataset(table, ["a", "b"], "id", batch_size=100)
    assert len(dataset) == len(DataLoader(dataset, batch_size=None)) == 11
    assert [tuple(x.shape) for x, _ in dataset] == [(100, 2)] * 10 + [(3, 2)]
    assert {(x.dtype, y.dtype) for x, y in dataset} == {(torch.float32, torch.int64)}
    assert ids(dataset) == EVERY_ROW


def test_shuffle_covers_the_table_changes_each_epoch_and_repeats_for_a_seed(table):
    dataset = shuffled(ft.dataset, table)
    first, second = ids(dataset), ids(dataset)
    assert sorted(first) == sorted(second) == EVERY_ROW
    assert first != second
    assert {row // 251 for row in first[:64]} == {0, 1, 2, 3}
    assert ids(shuffled(ft.dataset, table)) == first
    assert ids(shuffled(ft.dataset, table, seed=6)) != first
    dataset.set_epoch(1)
    assert ids(dataset) == second


@pytest.mark.parametrize(
    ("workers", "context", "persistent"),
    [(1, "fork", False), (3, "fork", False), (2, "fork", True), (2, "spawn", True)],
)
def test_workers_give_the_same_epochs_as_no_workers(table, workers, context, persistent):
    alone = shuffled(ft.dataset, table)
    loader = DataLoader(
        shuffled(ft.dataset, table),
        batch_size=None,
        num_workers=workers,
        multiprocessing_context=context,
        persistent_workers=persistent,
    )
    for _ in range(3):
        torch.manual_seed(0)
        assert ids(loader) == ids(alone)


@pytest.mark.parametrize("persistent", [False, True])
def test_an_abandoned_epoch_does_not_disturb_the_next(table, persistent):
    alone = shuffled(ft.dataset, table)
    alone.set_epoch(1)
    options = {"num_workers": 2, "multiprocessing_context": "fork"}
    loader = shuffled(ft.loader, table, persistent_workers=persistent, **options)
    next(iter(loader))
    assert ids(loader) == ids(alone)


def test_the_query_runs_once(spark, tmp_path):
    log = tmp_path / "runs"

    def rows(_):
        with log.open("a") as file:
            file.write("run\n")
        return [(float(value),) for value in range(10)]

    table = spark.createDataFrame(spark.sparkContext.parallelize([0], 1).flatMap(rows), "a double")
    loader = ft.loader(table, "a", batch_size=4, num_workers=2, multiprocessing_context="fork")
    assert [torch.cat(list(loader)).shape for _ in range(2)] == [(10, 1)] * 2
    assert log.read_text() == "run\n"


@pytest.mark.parametrize("done", [0, 5, 16])
@pytest.mark.parametrize("workers", [0, 2])
def test_a_loader_resumes_where_it_stopped(table, done, workers):
    options = {"num_workers": workers, "multiprocessing_context": "fork"} if workers else {}
    unbroken = shuffled(ft.dataset, table)
    expected = ids(unbroken) + ids(unbroken) + ids(unbroken)

    loader = shuffled(ft.loader, table, **options)
    found = ids(loader) + ids(itertools.islice(loader, done))
    resumed = shuffled(ft.loader, table, seed=None, **options)
    resumed.load_state_dict(json.loads(json.dumps(loader.state_dict())))
    while len(found) < len(expected):
        found += ids(resumed)
    assert found == expected


def test_resuming_on_other_batches_is_refused(table):
    loader = shuffled(ft.loader, table)
    next(iter(loader))
    with pytest.raises(ValueError, match="batch_size was 64"):
        shuffled(ft.loader, table, batch_size=32).load_state_dict(loader.state_dict())
    with pytest.raises(ValueError, match="their order"):
        shuffled(ft.loader, table.orderBy(F.desc("id"))).load_state_dict(loader.state_dict())


def test_whole_tensors_from_vectors_arrays_booleans_and_decimals(spark):
    table = spark.createDataFrame(
        [(1.0, [2, 3], True), (0.0, [5, 6], False)], "a double, `b.c` array<int>, d boolean"
    ).withColumn("e", F.col("a").cast("decimal(4, 1)"))
    table = VectorAssembler(inputCols=["a", "e", "d", "a"], outputCol="v").transform(table)
    x, y = table.to_torch(["v", "b.c", "d", "e"], "d")
    assert x.tolist() == [[1, 1, 1, 1, 2, 3, 1, 1], [0, 0, 0, 0, 5, 6, 0, 0]]
    assert (x.dtype, y.dtype, y.tolist()) == (torch.float32, torch.float32, [1, 0])
    assert torch.equal(next(iter(ft.dataset(table, "v", batch_size=2))), x[:, :4])


@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16, torch.int32])
def test_another_dtype(table, dtype):
    x, y = table.to_torch("a", ["b"], dtype=dtype, label_dtype=torch.float16)
    assert (x.dtype, y.dtype, y.shape) == (dtype, torch.float16, (ROWS, 1))
    assert torch.equal(torch.cat(list(ft.dataset(table, "a", batch_size=500, dtype=dtype))), x)


def test_changing_a_tensor_changes_no_table(table):
    cached = table.coalesce(1).cache()
    cached.to_torch("b", dtype=torch.float64).zero_()
    assert cached.agg(F.max("b")).first()[0] == (ROWS - 1) / 2
    dataset = ft.dataset(cached, ["a", "b"], "id", batch_size=100)
    for x, y in dataset:
        x.zero_()
        y.zero_()
    assert ids(dataset) == EVERY_ROW
    cached.unpersist()


@pytest.mark.parametrize("make", [ft.to_torch, lambda *args: ft.dataset(*args, batch_size=2)])
@pytest.mark.parametrize("column", ["gap", "word", "ragged", "holes"])
def test_a_column_that_is_no_tensor_is_named(spark, make, column):
    table = spark.createDataFrame(
        [(1.0, 1.0, "a", [1.0], [1.0]), (2.0, None, "b", [1.0, 2.0], [None])],
        "fine double, gap double, word string, ragged array<double>, holes array<double>",
    )
    with pytest.raises((TypeError, ValueError), match=f"`{column}`"):
        make(table, ["fine", column])


def test_an_empty_table_has_no_batches(table):
    empty = table.where("id < 0")
    assert list(shuffled(ft.loader, empty)) == []
    assert empty.to_torch(["a", "b"]).shape == (0, 2)


def test_staged_files_go_with_the_dataset(table, tmp_path, monkeypatch):
    table.count()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    dataset = shuffled(ft.dataset, table)
    assert len(list(tmp_path.glob("firesteel-torch-*"))) == 1
    del dataset
    gc.collect()
    assert list(tmp_path.glob("firesteel-torch-*")) == []


def test_a_models_loss_falls(spark):
    table = spark.range(4000).select(F.rand(1).alias("a"), F.rand(2).alias("b"))
    table = table.withColumn("y", 3 * F.col("a") - 2 * F.col("b") + 1)
    loader = ft.loader(table, ["a", "b"], ["y"], batch_size=50, shuffle=True, seed=0)
    torch.manual_seed(0)
    model = torch.nn.Linear(2, 1)
    losses = []
    for x, y in itertools.chain(loader, loader, loader):
        loss = torch.nn.functional.mse_loss(model(x), y)
        model.zero_grad()
        loss.backward()
        with torch.no_grad():
            for parameter in model.parameters():
                parameter -= 0.3 * parameter.grad
        losses.append(loss.item())
    assert losses[-1] < losses[0] / 1000


def test_two_ranks_share_the_rows_and_stay_in_step(tmp_path):
    loopback = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))
    environment = os.environ | {"GLOO_SOCKET_IFNAME": loopback, "OMP_NUM_THREADS": "1"}
    script = Path(__file__).with_name("torch_rank.py")
    ranks = [
        subprocess.Popen([sys.executable, script, str(rank), tmp_path], env=environment)
        for rank in range(2)
    ]
    try:
        assert [rank.wait(timeout=600) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()
    first, second = (json.loads((tmp_path / f"rank-{r}.json").read_text()) for r in range(2))
    for run in ("linked", "sent"):
        for mine, theirs in zip(first[run], second[run], strict=True):
            assert [len(batch) for batch in mine] == [10, 10, 10, 1]
            assert [len(batch) for batch in theirs] == [10, 10, 9, 1]
            assert sorted(itertools.chain(*mine, *theirs)) == list(range(61))
        assert first[run][0] != first[run][1]
    assert first["weights"] == second["weights"]
    assert first["alone"] == second["alone"] == 7
    assert "`gap`" in first["failure"] and "`gap`" in second["failure"]
    assert "before init_process_group" in second["early"]
