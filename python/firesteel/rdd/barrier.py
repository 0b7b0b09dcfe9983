"""Stages whose tasks all run at once."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

from firesteel._meeting import Meeting
from firesteel.rdd.task import Step
from firesteel.rdd.transformations import checked_function
from firesteel.taskcontext import BarrierTaskContext

if TYPE_CHECKING:
    from firesteel.rdd import RDD

U = TypeVar("U")


class RDDBarrier:
    """What `rdd.barrier()` gives. Its tasks can wait for each other in `BarrierTaskContext`."""

    def __init__(self, rdd: RDD[Any]) -> None:
        self.rdd = rdd

    def __repr__(self) -> str:
        return f"<pyspark.core.rdd.RDDBarrier of {self.rdd!r}>"

    def mapPartitions(
        self, f: Callable[[Iterable[Any]], Iterable[U]], preservesPartitioning: bool = False
    ) -> RDD[U]:
        """As `RDD.mapPartitions`."""
        checked_function(f, "mapPartitions")
        return self.mapPartitionsWithIndex(lambda _, rows: f(rows), preservesPartitioning)

    def mapPartitionsWithIndex(
        self, f: Callable[[int, Iterable[Any]], Iterable[U]], preservesPartitioning: bool = False
    ) -> RDD[U]:
        """As `RDD.mapPartitionsWithIndex`."""
        checked_function(f, "mapPartitionsWithIndex")
        meeting = Meeting.of(self.rdd.ctx, self.rdd.getNumPartitions())

        def run(partition: int, rows: Iterable[Any]) -> Iterable[U]:
            BarrierTaskContext._enter(meeting.folder)
            return f(partition, rows)

        return self.rdd._then(Step("barrier", run), keeps_keys=preservesPartitioning)
