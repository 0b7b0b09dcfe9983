"""Transformations that apply to elements of any kind."""

from __future__ import annotations

import functools
import itertools
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from firesteel import _core
from firesteel.rdd import blocks, task
from firesteel.rdd.blocks import Source
from firesteel.rdd.lineage import Lineage
from firesteel.rdd.partitioning import checked_count
from firesteel.rdd.task import Step

if TYPE_CHECKING:
    from firesteel.rdd import RDD

U = TypeVar("U")
F = TypeVar("F")


def checked_function(function: F, method: str) -> F:
    """`function`, if it can be called."""
    if not callable(function):
        raise TypeError(f"{method} takes a function, not {type(function).__name__}.")
    return function


class Transformations(Lineage):
    """The part of `RDD` that maps elements and rearranges partitions."""

    def _each(self, kind: str, function: Any, keeps_keys: bool) -> RDD[Any]:
        return self._then(Step(kind, checked_function(function, kind)), keeps_keys=keeps_keys)

    def _whole(
        self, function: Callable[[Iterable[Any]], list[Any]], keeps_keys: bool = False
    ) -> RDD[Any]:
        """As `mapPartitions`, for our own functions that read every row before they give any."""
        return self._then(Step("whole", function), keeps_keys=keeps_keys)

    def map(self, f: Callable[[Any], U], preservesPartitioning: bool = False) -> RDD[U]:
        """`f` of each element."""
        return self._each("map", f, preservesPartitioning)

    def flatMap(
        self, f: Callable[[Any], Iterable[U]], preservesPartitioning: bool = False
    ) -> RDD[U]:
        """The items of `f` of each element."""
        return self._each("flatMap", f, preservesPartitioning)

    def filter(self, f: Callable[[Any], Any]) -> RDD[Any]:
        """The elements for which `f` is true."""
        return self._each("filter", f, keeps_keys=True)

    def mapPartitions(
        self, f: Callable[[Iterable[Any]], Iterable[U]], preservesPartitioning: bool = False
    ) -> RDD[U]:
        """What `f` yields for an iterator over each partition."""
        checked_function(f, "mapPartitions")
        return self.mapPartitionsWithIndex(lambda _, rows: f(rows), preservesPartitioning)

    def mapPartitionsWithIndex(
        self, f: Callable[[int, Iterable[Any]], Iterable[U]], preservesPartitioning: bool = False
    ) -> RDD[U]:
        """What `f` yields for each partition's number and an iterator over it."""
        step = Step("stream", checked_function(f, "mapPartitionsWithIndex"))
        return self._then(step, keeps_keys=preservesPartitioning)

    def mapPartitionsWithSplit(
        self, f: Callable[[int, Iterable[Any]], Iterable[U]], preservesPartitioning: bool = False
    ) -> RDD[U]:
        """The old name of `mapPartitionsWithIndex`."""
        warnings.warn("Its new name is mapPartitionsWithIndex.", FutureWarning, stacklevel=2)
        return self.mapPartitionsWithIndex(f, preservesPartitioning)

    def glom(self) -> RDD[list[Any]]:
        """Each partition as one list."""
        return self._whole(lambda rows: [list(rows)])

    def keyBy(self, f: Callable[[Any], U]) -> RDD[tuple[U, Any]]:
        """The pair `(f(x), x)` for each element."""
        checked_function(f, "keyBy")
        return self.map(lambda element: (f(element), element))

    def pipe(
        self, command: str, env: dict[str, str] | None = None, checkCode: bool = False
    ) -> RDD[str]:
        """The lines that a program prints when it reads each partition, an element a line.

        No shell runs `command`, and `env` is its whole environment.
        """
        from firesteel.rdd.pipe import pipe

        return self.mapPartitions(functools.partial(pipe, command, env or {}, checkCode))

    def zipWithIndex(self) -> RDD[tuple[Any, int]]:
        """Each element with its position. It counts the partitions first, if there are several."""
        sizes = self._then(Step("count")).collect() if self.getNumPartitions() > 1 else []
        starts = [0, *itertools.accumulate(sizes)]
        return self.mapPartitionsWithIndex(
            lambda partition, rows: zip(rows, itertools.count(starts[partition]))
        )

    def zipWithUniqueId(self) -> RDD[tuple[Any, int]]:
        """Each element with a number of its own: partition k of n uses k, k + n, k + 2n, ..."""
        count = self.getNumPartitions()
        return self.mapPartitionsWithIndex(
            lambda partition, rows: zip(rows, itertools.count(partition, count))
        )

    def repartition(self, numPartitions: int) -> RDD[Any]:
        """The elements shuffled into `numPartitions` partitions."""
        return self.coalesce(numPartitions, shuffle=True)

    def coalesce(self, numPartitions: int, shuffle: bool = False) -> RDD[Any]:
        """At most `numPartitions` partitions, by joining neighbours; exactly so with `shuffle`."""
        count = checked_count(numPartitions)
        if shuffle:
            return self._shuffled(functools.partial(task.write_dealt, count), count)
        self._refuse_barrier("coalesce")
        source = self._single_source()
        joined = Source((source.frame.coalesce(count),), source.read)
        return self._new("CoalescedRDD", joined, min(count, self.getNumPartitions()), self)

    def union(self, other: RDD[Any]) -> RDD[Any]:
        """The elements of both, duplicates included."""
        return self._union([other])

    def __add__(self, other: RDD[Any]) -> RDD[Any]:
        return self.union(other)

    def _union(self, others: Sequence[Lineage]) -> RDD[Any]:
        everyone = [self, *(self._sibling(other, "union") for other in others)]
        rdds = [rdd for rdd in everyone if rdd.getNumPartitions()] or [self]
        first = rdds[0]
        if first.partitioner and all(rdd.partitioner == first.partitioner for rdd in rdds):
            source = _side_by_side(blocks.read_in_turn, rdds)
            union = self._new("PartitionerAwareUnionRDD", source, first.getNumPartitions(), *rdds)
            union.partitioner = first.partitioner
            return union
        frames = [rdd._block_source().frame for rdd in rdds]
        if len(frames) == 1:  # a frame of its own, so that caching the union leaves `first` alone
            frames = [frames[0].select([_core.Expr.column("block")])]
        count = sum(rdd.getNumPartitions() for rdd in rdds)
        return self._new("UnionRDD", Source((_concatenated(frames),)), count, *rdds)

    def zip(self, other: RDD[U]) -> RDD[tuple[Any, U]]:
        """Pairs of elements by position. Both RDDs must have partitions of the same sizes."""
        count, other_count = self.getNumPartitions(), self._sibling(other, "zip").getNumPartitions()
        if count != other_count:
            raise ValueError(f"zip needs equally many partitions, not {count} and {other_count}.")
        source = _side_by_side(blocks.read_zipped, [self, other])
        return self._new("ZippedPartitionsRDD2", source, count, self, other)

    def cartesian(self, other: RDD[U]) -> RDD[tuple[Any, U]]:
        """Every pair of an element of this RDD and one of `other`."""
        rdds = [self, self._sibling(other, "cartesian")]
        pairs = list(itertools.product(*(range(rdd.getNumPartitions()) for rdd in rdds)))
        if not pairs:
            return self.ctx.emptyRDD()
        for rdd in rdds:
            rdd._refuse_barrier("cartesian")
        lengths = [rdd._pyspark_batch for rdd in rdds]
        read = functools.partial(blocks.read_product, self._room(), lengths)
        source = _side_by_side(read, rdds)
        frames = [f.pick([pair[side] for pair in pairs]) for side, f in enumerate(source.frames)]
        return self._new("CartesianRDD", Source(tuple(frames), source.read), len(pairs), *rdds)

    def _sibling(self, other: Any, method: str) -> Lineage:
        if not isinstance(other, Lineage):
            raise TypeError(f"{method} takes an RDD, not {type(other).__name__}.")
        other.ctx._require_running()
        return other


def _side_by_side(read: Callable[..., Iterable[Any]], rdds: Sequence[Lineage]) -> Source:
    sources = [rdd._single_source() for rdd in rdds]
    readers = [source.read for source in sources]
    return Source(tuple(source.frame for source in sources), functools.partial(read, readers))


def _concatenated(frames: Sequence[_core.Frame]) -> _core.Frame:
    """Joins halves, so that the plan of many frames stays shallow."""
    if len(frames) == 1:
        return frames[0]
    half = len(frames) // 2
    return _concatenated(frames[:half]).combine(_concatenated(frames[half:]), "union", True)
