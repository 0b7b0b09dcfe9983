"""The PyTorch dataset feeds ranks on different nodes."""

import os

import ray
from firesteel.sql import functions as F


@ray.remote(num_cpus=1)
def train(dataset, rank, group):
    import torch
    import torch.distributed as dist

    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    dist.init_process_group("gloo", f"file://{group}", rank=rank, world_size=2)
    epochs = []
    for _ in range(2):
        batches = list(torch.utils.data.DataLoader(dataset, batch_size=None))
        assert all(torch.equal(x[:, 0].long(), 2 * y) for x, y in batches)
        epochs.append([label for _, y in batches for label in y.tolist()])
    dist.barrier()
    dist.destroy_process_group()
    return os.environ["NODE"], epochs


def test_ranks_on_two_nodes_share_each_epoch(spark, nodes, tmp_path):
    import firesteel.torch

    table = spark.range(0, 101, 1, 3).withColumn("x", F.col("id") * 2)
    dataset = firesteel.torch.dataset(table, ["x"], "id", batch_size=10, shuffle=True, seed=1)
    ranks = [
        train.options(resources={name: 1}).remote(dataset, rank, tmp_path / "group")
        for rank, name in enumerate(nodes.workers)
    ]
    (first_node, first), (second_node, second) = ray.get(ranks, timeout=120)
    assert [first_node, second_node] == nodes.workers
    for mine, theirs in zip(first, second, strict=True):
        assert sorted(mine + theirs) == list(range(101))
    assert first[0] != first[1]
