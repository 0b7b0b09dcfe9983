"""Times one shuffled epoch of 1,000,000 rows and 32 features, in batches of 256, with no workers.

Run it with `python benchmarks/torch_epoch.py`. It needs PyTorch.
"""

import statistics
import time

import firesteel.torch
import torch
from firesteel.sql import SparkSession
from firesteel.sql import functions as F
from torch.utils.data import DataLoader, TensorDataset

ROWS, FEATURES, BATCH_SIZE, RUNS = 1_000_000, 32, 256, 3


def seconds(epoch):
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        rows = sum(len(y) for _, y in epoch())
        times.append(time.perf_counter() - start)
        assert rows == ROWS
    return statistics.median(times)


def shuffled_rows():
    return torch.randperm(ROWS).split(BATCH_SIZE)


def main():
    # Threads only slow down the indexing of batches this small.
    torch.set_num_threads(1)
    spark = SparkSession.builder.getOrCreate()
    names = [f"x{index}" for index in range(FEATURES)]
    columns = [F.rand(seed).alias(name) for seed, name in enumerate([*names, "y"])]
    table = spark.range(ROWS).select(*columns)
    x, y = table.to_torch(names, "y")

    start = time.perf_counter()
    loader = firesteel.torch.loader(table, names, "y", batch_size=BATCH_SIZE, shuffle=True)
    print(f"staging, once: {time.perf_counter() - start:.3f} s")

    stock = DataLoader(TensorDataset(x, y), batch_size=BATCH_SIZE, shuffle=True)
    epochs = {
        "DataLoader(TensorDataset)": lambda: stock,
        "firesteel.torch.loader": lambda: loader,
        "DataLoader(firesteel.torch.dataset)": lambda: DataLoader(loader.dataset, batch_size=None),
        "firesteel.torch.dataset": lambda: loader.dataset,
        "x[rows]": lambda: ((x[rows], y[rows]) for rows in shuffled_rows()),
        "x.index_select(0, rows)": lambda: (
            (x.index_select(0, rows), y.index_select(0, rows)) for rows in shuffled_rows()
        ),
    }
    times = {name: seconds(epoch) for name, epoch in epochs.items()}
    for name, taken in times.items():
        print(f"{name:36} {taken:7.3f} s {times['DataLoader(TensorDataset)'] / taken:6.1f}x")
    spark.stop()


if __name__ == "__main__":
    main()
