"""Operations on (key, value) pairs, and those that are built on them. They shuffle by key."""

from __future__ import annotations

import bisect
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from firesteel.jit.chain import same
from firesteel.rdd import grouping, spill, task
from firesteel.rdd.actions import Actions, Binary
from firesteel.rdd.partitioning import Partitioner, checked_count, portable_hash
from firesteel.rdd.task import Step
from firesteel.rdd.transformations import checked_function
from firesteel.resultiterable import ResultIterable

if TYPE_CHECKING:
    from firesteel.rdd import RDD

    Pairs = RDD[tuple[Any, Any]]

Unary = Callable[[Any], Any]

_SAMPLES_A_PARTITION = 20


class PairOperations(Actions):
    """The part of `RDD` that groups, joins and sorts."""

    def keys(self) -> RDD[Any]:
        """The first item of each pair."""
        return self.map(lambda pair: pair[0])

    def values(self) -> RDD[Any]:
        """The second item of each pair."""
        return self.map(lambda pair: pair[1])

    def mapValues(self, f: Unary) -> Pairs:
        """Each key with `f` of its value. The partitioning stays."""
        return self._each("mapValues", f, keeps_keys=True)

    def flatMapValues(self, f: Callable[[Any], Iterable[Any]]) -> Pairs:
        """Each key with each item of `f` of its value. The partitioning stays."""
        return self._each("flatMapValues", f, keeps_keys=True)

    # Shuffling and combining

    def _partitioner(self, count: int | None, place: Unary) -> Partitioner:
        if count is None:
            is_set = self.ctx._conf.contains("spark.default.parallelism")
            count = self.ctx.defaultParallelism if is_set else max(self.getNumPartitions(), 1)
        return Partitioner(checked_count(count), checked_function(place, "partitionFunc"))

    def partitionBy(self, numPartitions: int | None, partitionFunc: Unary = portable_hash) -> Pairs:
        """Sends each pair to partition `partitionFunc(key) % numPartitions`."""
        partitioner = self._partitioner(numPartitions, partitionFunc)
        if partitioner == self.partitioner:
            return self  # type: ignore[return-value]
        write = functools.partial(task.write_by_key, partitioner)
        shuffled = self._shuffled(write, partitioner.numPartitions)
        shuffled.partitioner = partitioner
        return shuffled

    def combineByKey(
        self,
        createCombiner: Unary,
        mergeValue: Binary,
        mergeCombiners: Binary,
        numPartitions: int | None = None,
        partitionFunc: Unary = portable_hash,
    ) -> Pairs:
        """A total for each key.

        Within a partition `createCombiner` starts it and `mergeValue` adds to it. Then
        `mergeCombiners` joins the partitions' totals.
        """
        for function in (createCombiner, mergeValue, mergeCombiners):
            checked_function(function, "Combining by key")
        partitioner = self._partitioner(numPartitions, partitionFunc)
        combine = Step("combine", mergeValue, (createCombiner, mergeCombiners))
        if partitioner == self.partitioner:
            return self._then(combine, keeps_keys=True)
        write = functools.partial(task.write_combined, partitioner, combine)
        shuffled = self._shuffled(write, partitioner.numPartitions, combine)
        shuffled.partitioner = partitioner
        return shuffled._then(Step("merge", mergeCombiners), keeps_keys=True)

    def reduceByKey(
        self, func: Binary, numPartitions: int | None = None, partitionFunc: Unary = portable_hash
    ) -> Pairs:
        """Each key with its values folded by `func`."""
        return self.combineByKey(same, func, func, numPartitions, partitionFunc)

    def aggregateByKey(
        self,
        zeroValue: Any,
        seqFunc: Binary,
        combFunc: Binary,
        numPartitions: int | None = None,
        partitionFunc: Unary = portable_hash,
    ) -> Pairs:
        """As `combineByKey`, where each total starts from a copy of `zeroValue`."""
        start = task.starting_from(zeroValue, seqFunc)
        return self.combineByKey(start, seqFunc, combFunc, numPartitions, partitionFunc)

    def foldByKey(
        self,
        zeroValue: Any,
        func: Binary,
        numPartitions: int | None = None,
        partitionFunc: Unary = portable_hash,
    ) -> Pairs:
        """As `reduceByKey`, starting from a copy of `zeroValue` in each partition."""
        return self.aggregateByKey(zeroValue, func, func, numPartitions, partitionFunc)

    def distinct(self, numPartitions: int | None = None) -> RDD[Any]:
        """Each element once."""
        pairs = self.map(lambda element: (element, None))
        return pairs.reduceByKey(lambda first, _: first, numPartitions).keys()

    def groupByKey(
        self, numPartitions: int | None = None, partitionFunc: Unary = portable_hash
    ) -> RDD[tuple[Any, ResultIterable[Any]]]:
        """Each key with all its values."""
        pieces = self._spilling(grouping.into_pieces, 0).partitionBy(numPartitions, partitionFunc)
        return pieces._spilling(_regrouped)

    def _spilling(self, function: Callable[..., Iterable[list[Any]]], *first: Any) -> Pairs:
        """What `function(*first, rows, room)` makes of each partition."""
        return self._then(Step("spilling", functools.partial(function, *first)), keeps_keys=True)

    def groupBy(
        self, f: Unary, numPartitions: int | None = None, partitionFunc: Unary = portable_hash
    ) -> RDD[tuple[Any, ResultIterable[Any]]]:
        """Each result of `f` with the elements that gave it."""
        return self.keyBy(f).groupByKey(numPartitions, partitionFunc)

    # Joining

    def _grouped_with(self, others: Sequence[Pairs], count: int | None) -> Pairs:
        """Each key with a list of values for each RDD."""
        rdds: list[Any] = [self, *(self._sibling(other, "A join") for other in others)]
        first, *rest = (rdd._spilling(_pieces_of_side, side) for side, rdd in enumerate(rdds))
        return first._union(rest).partitionBy(count)._spilling(grouping.from_pieces, len(rdds))

    def cogroup(self, other: Pairs, numPartitions: int | None = None) -> Pairs:
        """Each key with two groups: its values here and in `other`."""
        return self._grouped_with([other], numPartitions).mapValues(_as_groups)

    def groupWith(self, other: Pairs, *others: Pairs) -> Pairs:
        """As `cogroup`, for any number of RDDs."""
        return self._grouped_with([other, *others], None).mapValues(_as_groups)

    def _join(self, other: Pairs, count: int | None, left: list[None], right: list[None]) -> Pairs:
        """`left` and `right` stand in for the values of a side that lacks a key."""
        groups = self._grouped_with([other], count)
        return groups.flatMapValues(
            lambda sides: grouping.product(sides[0] or left, sides[1] or right)
        )

    def join(self, other: Pairs, numPartitions: int | None = None) -> Pairs:
        """`(key, (mine, theirs))` for each two pairs that have the same key."""
        return self._join(other, numPartitions, [], [])

    def leftOuterJoin(self, other: Pairs, numPartitions: int | None = None) -> Pairs:
        """As `join`, with `None` for the value of a key that `other` lacks."""
        return self._join(other, numPartitions, [], [None])

    def rightOuterJoin(self, other: Pairs, numPartitions: int | None = None) -> Pairs:
        """As `join`, with `None` for the value of a key that this RDD lacks."""
        return self._join(other, numPartitions, [None], [])

    def fullOuterJoin(self, other: Pairs, numPartitions: int | None = None) -> Pairs:
        """As `join`, with `None` for the value of a key that either lacks."""
        return self._join(other, numPartitions, [None], [None])

    def subtractByKey(self, other: Pairs, numPartitions: int | None = None) -> Pairs:
        """The pairs whose key is not in `other`."""
        groups = self._grouped_with([other], numPartitions)
        return groups.flatMapValues(lambda sides: [] if sides[1] else sides[0])

    def subtract(self, other: RDD[Any], numPartitions: int | None = None) -> RDD[Any]:
        """The elements that are not in `other`."""
        self._sibling(other, "subtract")
        return self.map(_as_key).subtractByKey(other.map(_as_key), numPartitions).keys()

    def intersection(self, other: RDD[Any]) -> RDD[Any]:
        """Each element that is in both, once."""
        self._sibling(other, "intersection")
        groups = self.map(_as_key)._grouped_with([other.map(_as_key)], None)
        return groups.filter(lambda pair: all(pair[1])).keys()

    # Sorting

    def repartitionAndSortWithinPartitions(
        self,
        numPartitions: int | None = None,
        partitionFunc: Unary = portable_hash,
        ascending: bool = True,
        keyfunc: Unary = same,
    ) -> Pairs:
        """`partitionBy`, then each partition sorted by `keyfunc` of its keys."""
        return self.partitionBy(numPartitions, partitionFunc)._sorted_within(ascending, keyfunc)

    def _sorted_within(self, ascending: bool, keyfunc: Unary) -> Pairs:
        checked_function(keyfunc, "keyfunc")
        return self._spilling(spill.sort, lambda pair: keyfunc(pair[0]), not ascending)

    def sortByKey(
        self,
        ascending: bool | None = True,
        numPartitions: int | None = None,
        keyfunc: Unary = same,
    ) -> Pairs:
        """The pairs in the order of `keyfunc` of their keys. It samples the keys at once."""
        count = self._partitioner(numPartitions, portable_hash).numPartitions
        if count == 1:
            single = self.coalesce(1) if self.getNumPartitions() > 1 else self
            return single._sorted_within(bool(ascending), keyfunc)
        size = self.count()
        if not size:
            return self  # type: ignore[return-value]
        fraction = min(1.0, _SAMPLES_A_PARTITION * count / size)
        sample = sorted(self._then().sample(False, fraction, 1).keys().map(keyfunc).collect())
        bounds = [sample[len(sample) * part // count] for part in range(1, count) if sample]

        def place(key: Any) -> int:
            rank = bisect.bisect_left(bounds, keyfunc(key))
            return rank if ascending else count - 1 - rank

        return self.partitionBy(count, place)._sorted_within(bool(ascending), keyfunc)

    def sortBy(
        self, keyfunc: Unary, ascending: bool = True, numPartitions: int | None = None
    ) -> RDD[Any]:
        """The elements in the order of `keyfunc`."""
        return self.keyBy(keyfunc).sortByKey(ascending, numPartitions).values()

    # Actions

    def collectAsMap(self) -> dict[Any, Any]:
        """The pairs as a dictionary. Of equal keys, the last wins."""
        return dict(self.collect())

    def countByKey(self) -> dict[Any, int]:
        """How often each key occurs."""
        return self.keys().countByValue()

    def reduceByKeyLocally(self, func: Binary) -> dict[Any, Any]:
        """As `reduceByKey`, but merged into a dictionary on the driver."""
        totals: dict[Any, Any] = {}
        combine = Step("combine", checked_function(func, "reduceByKeyLocally"), (same, func))
        for key, value in self._then(combine).collect():
            totals[key] = func(totals[key], value) if key in totals else value
        return totals

    def lookup(self, key: Any) -> list[Any]:
        """The values of `key`. If the RDD is partitioned by key, it reads one partition."""
        values = self.filter(lambda pair: pair[0] == key).values()
        if self.partitioner is None:
            return values.collect()
        # A worker places the key, because the driver may hash text differently.
        place = self.partitioner.__call__
        return values._collect(self.ctx.parallelize([key], 1).map(place).collect())


def _as_key(element: Any) -> tuple[Any, None]:
    return element, None


def _as_groups(sides: Iterable[list[Any]]) -> tuple[ResultIterable[Any], ...]:
    return tuple(map(ResultIterable, sides))


def _regrouped(pieces: Iterable[Any], room: spill.Room) -> Iterator[list[Any]]:
    batches = grouping.from_pieces(1, pieces, room)
    return ([(key, ResultIterable(values)) for key, [values] in batch] for batch in batches)


def _pieces_of_side(side: int, rows: Iterable[Any], room: spill.Room) -> Iterable[list[Any]]:
    pairs = ((row[0], row[1]) for row in rows)  # PySpark's joins take longer rows too
    return grouping.into_pieces(side, pairs, room)
