"""Actions that bring elements, or a fold of them, to the driver."""

from __future__ import annotations

import collections
import functools
import heapq
import math
import operator
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from firesteel.jit.chain import same
from firesteel.rdd import blocks
from firesteel.rdd.task import Step
from firesteel.rdd.transformations import Transformations, checked_function

if TYPE_CHECKING:
    from firesteel.rdd import RDD

Binary = Callable[[Any, Any], Any]
Key = Callable[[Any], Any] | None

_TAKE_GROWTH = 4


class Actions(Transformations):
    """The part of `RDD` that runs jobs. Each partition is folded, then the results in order."""

    def collect(self) -> list[Any]:
        """Every element."""
        return self._collect()

    def collectWithJobGroup(
        self, groupId: str, description: str, interruptOnCancel: bool = False
    ) -> list[Any]:
        """`setJobGroup`, then `collect`."""
        self.ctx.setJobGroup(groupId, description, interruptOnCancel)
        return self.collect()

    def toLocalIterator(self, prefetchPartitions: bool = False) -> Iterator[Any]:
        """Every element, computing and holding one partition at a time."""
        self._source()
        return (row for part in range(self.getNumPartitions()) for row in self._fetch([part]))

    def take(self, num: int) -> list[Any]:
        """The first `num` elements. It tries one partition, then more while it falls short."""
        found: list[Any] = []
        tried, count = 0, self.getNumPartitions()
        while len(found) < num and tried < count:
            more = _TAKE_GROWTH * tried
            if found:  # enough for half as many again, if the rest are like those seen
                more = min(more, int(1.5 * num * tried / len(found)) - tried)
            partitions = range(tried, min(tried + max(more, 1), count))
            found += self._then(Step("take", argument=num - len(found)))._collect(partitions)
            tried = partitions.stop
        return found[:num]

    def first(self) -> Any:
        """The first element."""
        for element in self.take(1):
            return element
        raise ValueError("RDD is empty, so it has no first element.")

    def isEmpty(self) -> bool:
        """Whether there are no elements."""
        return not self.take(1)

    def foreach(self, f: Callable[[Any], Any]) -> None:
        """Calls `f` on each element, in the workers."""
        self.map(checked_function(f, "foreach")).count()

    def foreachPartition(self, f: Callable[[Iterable[Any]], Any]) -> None:
        """Calls `f` on an iterator over each partition, in the workers."""
        checked_function(f, "foreachPartition")

        def run(rows: Iterable[Any]) -> Iterable[Any]:
            result = f(rows)
            return result if isinstance(result, Iterable) else ()  # a generator must be run too

        self.mapPartitions(run).count()

    def count(self) -> int:
        """How many elements there are."""
        start, steps = self._pipeline()
        if not steps and start._source().read is blocks.read_lines:
            return start._source().frame.count()
        return sum(self._then(Step("count")).collect())

    def sum(self) -> Any:
        """The sum of the elements."""
        return functools.reduce(operator.add, self._then(Step("sum")).collect(), 0)

    def reduce(self, f: Binary) -> Any:
        """The elements folded by `f`, which should be associative."""
        results = self._then(Step("reduce", checked_function(f, "reduce"))).collect()
        if not results:
            raise ValueError("Can not reduce() empty RDD. Use fold, which takes a zero value.")
        return functools.reduce(f, results)

    def fold(self, zeroValue: Any, op: Binary) -> Any:
        """As `reduce`, but each partition and the final fold start from `zeroValue`."""
        return self.aggregate(zeroValue, op, op)

    def aggregate(self, zeroValue: Any, seqOp: Binary, combOp: Binary) -> Any:
        """Folds each partition by `seqOp` and the results by `combOp`, each from `zeroValue`."""
        checked_function(combOp, "aggregate")
        return functools.reduce(combOp, self._folded(zeroValue, seqOp).collect(), zeroValue)

    def _folded(self, zero: Any, add: Binary) -> RDD[Any]:
        return self._then(Step("fold", checked_function(add, "aggregate"), zero))

    def treeReduce(self, f: Binary, depth: int = 2) -> Any:
        """As `reduce`, but workers merge the partitions' results in up to `depth` levels."""
        checked_function(f, "treeReduce")

        def merge(left: list[Any], right: list[Any]) -> list[Any]:
            return [f(left[0], right[0])] if left and right else left or right

        _check_depth(depth)
        if self.getNumPartitions():
            for result in _merge_as_tree(self._then(Step("reduce", f)).glom(), merge, depth):
                return result
        raise ValueError("Cannot reduce empty RDD. Use treeAggregate, which takes a zero value.")

    def treeAggregate(self, zeroValue: Any, seqOp: Binary, combOp: Binary, depth: int = 2) -> Any:
        """As `aggregate`, but workers merge the partitions' results in up to `depth` levels."""
        _check_depth(depth)
        if not self.getNumPartitions():
            return zeroValue
        return _merge_as_tree(self._folded(zeroValue, seqOp), combOp, depth)

    def max(self, key: Key = None) -> Any:
        """The greatest element, or the first with the greatest `key`."""
        return self.reduce(max if key is None else lambda a, b: max(a, b, key=key))

    def min(self, key: Key = None) -> Any:
        """The least element, or the first with the least `key`."""
        return self.reduce(min if key is None else lambda a, b: min(a, b, key=key))

    def top(self, num: int, key: Key = None) -> list[Any]:
        """The `num` greatest elements, the greatest first."""
        return self._best(heapq.nlargest, num, key)

    def takeOrdered(self, num: int, key: Key = None) -> list[Any]:
        """The `num` least elements, the least first."""
        if num < 0:
            raise ValueError(f"takeOrdered cannot take a negative number of elements: {num}.")
        return self._best(heapq.nsmallest, num, key)

    def _best(self, choose: Callable[..., list[Any]], num: int, key: Key) -> list[Any]:
        def best(rows: Iterable[Any]) -> list[Any]:
            return choose(num, rows, key=key)

        return best(self._whole(best).collect()) if num > 0 else []

    def countByValue(self) -> dict[Any, int]:
        """How often each element occurs."""
        counts: dict[Any, int] = collections.defaultdict(int)
        combine = Step("combine", operator.add, (same, operator.add))
        pairs = self.map(lambda element: (element, 1))._then(combine)
        for element, count in pairs.collect():
            counts[element] += count
        return counts


def _check_depth(depth: int) -> None:
    if depth < 1:
        raise ValueError(f"The depth of the tree must be at least 1, not {depth}.")


def _merge_as_tree(partial: RDD[Any], merge: Binary, depth: int) -> Any:
    """Merges one value a partition. A level is added for as long as it saves work."""
    width: float = partial.getNumPartitions()
    fan_in = max(2, math.ceil(width ** (1 / depth)))
    while width > fan_in + width / fan_in:
        width /= fan_in
        keyed = partial.mapPartitionsWithIndex(functools.partial(_key_by_partition, int(width)))
        partial = keyed.reduceByKey(merge, int(width)).values()
    return partial.reduce(merge)


def _key_by_partition(groups: int, partition: int, rows: Iterable[Any]) -> Iterator[Any]:
    return ((partition % groups, row) for row in rows)
