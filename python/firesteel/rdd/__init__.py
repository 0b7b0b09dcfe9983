"""Partitioned collections of Python objects.

An RDD lowers to a frame of the core whose rows are blocks of pickled elements. Narrow steps are
pipelined into one worker task; the core does the shuffles, caches and unions.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Generic, NoReturn, TypeVar

from firesteel._missing import missing_attribute
from firesteel.rdd.barrier import RDDBarrier
from firesteel.rdd.pairs import PairOperations
from firesteel.rdd.partitioning import Partitioner, portable_hash
from firesteel.rdd.sampling import Sampling
from firesteel.rdd.saving import Saving
from firesteel.rdd.statistics import BoundedFloat, Statistics

__all__ = ["RDD", "BoundedFloat", "Partitioner", "PipelinedRDD", "RDDBarrier", "portable_hash"]

T_co = TypeVar("T_co", covariant=True)


class RDD(PairOperations, Sampling, Saving, Statistics, Generic[T_co]):
    """An immutable collection in partitions, computed when an action needs it."""

    def barrier(self) -> RDDBarrier:
        """Makes the tasks of the next `mapPartitions` run together, so that they can meet."""
        return RDDBarrier(self)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NoReturn:
            raise missing_attribute("RDD", name)


class PipelinedRDD(RDD[T_co]):
    """An RDD that narrow steps make of another, all in one task."""
