"""One of two ranks that train together. It writes what it saw to FOLDER/rank-RANK.json."""

import json
import sys
from pathlib import Path
from unittest import mock

import firesteel.torch as ft
import torch
import torch.distributed as dist
from firesteel.sql import SparkSession
from firesteel.sql import functions as F


def train(model, loader):
    epochs = []
    for _ in range(2):
        epochs.append([])
        for x, y in loader:
            model.zero_grad()
            model(x).square().mean().backward()
            with torch.no_grad():
                for parameter in model.parameters():
                    parameter -= 0.1 * parameter.grad
            epochs[-1].append(y.tolist())
    return epochs


def message_of(action):
    try:
        action()
    except (ValueError, RuntimeError) as error:
        return str(error)
    return ""


def main(rank, folder):
    spark = SparkSession.builder.master("local[1]").getOrCreate()
    # Each rank's query has its own order, and no seed is given.
    table = spark.range(61).orderBy(F.rand(rank)).withColumn("x", F.col("id") / 61)
    early = ft.dataset(table, "x", batch_size=10)

    dist.init_process_group("gloo", f"file://{folder}/group", rank=rank, world_size=2)
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1))
    options = {"batch_size": 10, "shuffle": True}
    workers = {"num_workers": 2, "multiprocessing_context": "fork"}
    seen = {"linked": train(model, ft.loader(table, "x", "id", **options, **workers))}
    with mock.patch("os.link", side_effect=FileNotFoundError("as on another machine")):
        seen["sent"] = train(model, ft.loader(table, "x", "id", **options))
    seen["weights"] = [parameter.tolist() for parameter in model.parameters()]
    seen["alone"] = len(ft.dataset(table, "x", batch_size=10, distributed=False))
    gaps = table.withColumn("gap", F.lit(None).cast("double"))
    seen["failure"] = message_of(lambda: ft.dataset(gaps, "gap", batch_size=10))
    seen["early"] = message_of(lambda: iter(early))
    Path(folder, f"rank-{rank}.json").write_text(json.dumps(seen))
    dist.barrier()
    dist.destroy_process_group()
    spark.stop()


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
