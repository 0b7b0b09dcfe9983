"""The way into the core's vector kernels."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from firesteel import _core
from firesteel.sim._arguments import partition_count, session
from firesteel.sql.dataframe import DataFrame

if TYPE_CHECKING:
    from firesteel.sim._design import Design
    from firesteel.sql.session import SparkSession


def instruction_sets() -> list[str]:
    """The instruction sets that the kernels can use on this machine, the best first."""
    return _core.instruction_sets()


def simulate(
    spark: SparkSession, design: Design, partitions: int | None, kernel: str, **parameters: Any
) -> DataFrame:
    """The trials of one of `Session.simulate`'s kernels, marked with their design."""
    model = {
        "seed": design.seed,
        "method": design.method,
        "replicates": design.replicates,
        "kernel": {kernel: parameters},
    }
    count = partition_count(session(spark), partitions)
    frame = spark._core.simulate(json.dumps(model), 0, design.trials, count)
    return design.mark(DataFrame(frame, spark))
