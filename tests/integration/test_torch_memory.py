"""A table that is too large to map gives the batches of one that is mapped."""

import firesteel.torch
import pytest
import torch
from firesteel.sql import SparkSession
from firesteel.sql import functions as F


def epoch(memory, shuffle):
    with SparkSession.builder.config("spark.driver.memory", memory).getOrCreate() as spark:
        table = spark.range(100_000).withColumns({f"x{n}": F.col("id") + n for n in range(20)})
        options = {"batch_size": 999, "shuffle": shuffle, "seed": 3}
        return list(firesteel.torch.dataset(table, table.columns[1:], "id", **options))


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_table_past_the_budget_gives_the_same_batches(spark, shuffle):
    spark.stop()
    for tight, ample in zip(epoch("16m", shuffle), epoch("1g", shuffle), strict=True):
        assert all(map(torch.equal, tight, ample))
