"""An RDD's place in its lineage: how it lowers to a frame, and how it is kept and described.

A function's globals are bound when its RDD is lowered. As in PySpark, that happens once for each
RDD: at the first action on it, or when a shuffle, union, zip or cache first needs it.
"""

from __future__ import annotations

import functools
import operator
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, Self

import firesteel.rdd
from firesteel import _core, _footprint, jit
from firesteel.errors import PySparkRuntimeError
from firesteel.rdd import blocks, task
from firesteel.rdd.blocks import Source
from firesteel.rdd.partitioning import Partitioner
from firesteel.rdd.spill import Room
from firesteel.rdd.task import Step
from firesteel.storagelevel import StorageLevel

if TYPE_CHECKING:
    from firesteel.context import SparkContext
    from firesteel.rdd import RDD

_LEAST_ROOM = 1 << 20
_FETCHED_TOGETHER = 8192


class Lineage:
    """The part of `RDD` that talks to the core."""

    def __init__(
        self,
        ctx: SparkContext,
        label: str,
        source: Source | Callable[[], Source] | None,
        count: int | None = None,
        parents: Sequence[Lineage] = (),
        steps: tuple[Step, ...] = (),
    ) -> None:
        """With no `source`, the RDD is `steps` run over its one parent.

        A source that is a function is opened on first need, and so is a `count` of `None`.
        """
        ctx._require_running()
        self.ctx = ctx
        self.is_cached = False
        self.is_checkpointed = False
        self.partitioner: Partitioner | None = None
        self._id = next(ctx._ids)
        self._label = label
        self._name: str | None = None
        self._level = StorageLevel.NONE
        self._lowered = source
        self._count = count
        self._parents = tuple(parents)
        self._steps = steps
        self._pipelined = source is None
        self._pyspark_batch = 0  # how many elements PySpark would pickle together; 0 is automatic
        self._checkpoint_file: str | None = None
        self._checkpoint_is_local = False
        self._checkpoint_done = False

    # Lowering

    def _new(self, label: str, source: Source, count: int, *parents: Lineage) -> RDD[Any]:
        return firesteel.rdd.RDD(self.ctx, label, source, count, parents)

    def _pipeline(self) -> tuple[Lineage, tuple[Step, ...]]:
        """Where a task that needs these elements starts, and the steps that it must run."""
        if self._pipelined and not (self.is_cached or self.is_checkpointed):
            return self._parents[0], self._steps
        return self, ()

    def _then(self, *steps: Step, keeps_keys: bool = False) -> RDD[Any]:
        start, earlier = self._pipeline()
        rdd: RDD[Any] = firesteel.rdd.PipelinedRDD(
            self.ctx, "PythonRDD", None, start._count, [start], earlier + steps
        )
        rdd.partitioner = self.partitioner if keeps_keys else None
        return rdd

    def _source(self) -> Source:
        self.ctx._require_running()
        if self._lowered is None:
            start = self._parents[0]
            if self._steps and start._count != 0:
                self._lowered = Source((start._mapped(self._steps, task.write_blocks),))
            else:
                self._lowered = start._source()
        elif not isinstance(self._lowered, Source):
            self._lowered = self._lowered()
        return self._lowered

    def _mapped(
        self, steps: Sequence[Step], write: task.Writer, schema: str = blocks.BLOCKS
    ) -> _core.Frame:
        """The frame of what `write` makes of each partition, after `steps`."""
        source = self._source()
        work = task.Task(source.read, steps, write, self._compiles(), self._room())
        function = self.ctx._function("PythonRDD", work, schema, deterministic=False)
        return source.frames[0].map_partitions(function, source.frames[1:])

    def _written(self, write: task.Writer, schema: str) -> _core.Frame:
        """The frame of what `write` makes of this RDD's partitions."""
        start, steps = self._pipeline()
        return start._mapped(steps if start._count != 0 else (), write, schema)

    def _block_source(self) -> Source:
        source = self._source()
        return source if source.holds_blocks else Source((self._mapped((), task.write_blocks),))

    def _single_source(self) -> Source:
        source = self._source()
        return source if len(source.frames) == 1 else self._block_source()

    def _shuffled(self, write: task.Writer, count: int, *combine: Step) -> RDD[Any]:
        """The buckets that `write` fills, as partitions. They are computed only once."""
        buckets = self._written(write, blocks.BUCKETS)
        frame = buckets.repartition("id", count, [_core.Expr.column("bucket")])
        frame = frame.select([_core.Expr.column("block")])
        frame.cache()
        start, steps = self._pipeline()
        shuffled = self._new("ShuffledRDD", Source((frame,), stored=True), count, start)
        shuffled._steps = steps + combine
        return shuffled

    def _compiles(self) -> bool:
        return jit.is_enabled(self.ctx._core.get(jit.SETTING))

    def _room(self) -> Room:
        """Half a worker's share, since one step gives up its rows while the next takes them."""
        share = self.ctx._task_memory() // 4
        return Room(max(share // 2, _LEAST_ROOM), self.ctx._folder)

    def _collect(self, partitions: Sequence[int] | None = None) -> list[Any]:
        """The elements of these partitions, or of all."""
        return _footprint.collected(self._fetch(partitions), self.ctx._core.memory_budget())

    def _fetch(self, partitions: Sequence[int] | None) -> Iterable[Any]:
        """As `_collect`, but each block is unpickled only when it is reached."""
        source = self._single_source()
        frame = source.frame
        if partitions is not None:
            partitions = self._checked_partitions(partitions)
            if not partitions:
                return []
            frame = frame.pick(partitions)
        table = frame.collect()
        self._complete_checkpoints()
        return blocks.rows_in(source.read(lambda _: _slices(table)))

    def _checked_partitions(self, partitions: Sequence[int]) -> list[int]:
        chosen, count = list(map(operator.index, partitions)), self.getNumPartitions()
        for number in chosen:
            if not 0 <= number < count:
                raise ValueError(f"There is no partition {number} in an RDD of {count}.")
        if len(chosen) != count:
            self._refuse_barrier("Computing only some partitions")
        return chosen

    def _refuse_barrier(self, operation: str) -> None:
        if any(step.kind == "barrier" for step in self._pipeline()[1]):
            raise PySparkRuntimeError(
                f"{operation} would keep the tasks of a barrier stage from running together. "
                "Cache and count the RDD first."
            )

    @classmethod
    def _from_frame(
        cls, sc: SparkContext, frame: _core.Frame, to_rows: Callable[[_core.Table], Iterable[Any]]
    ) -> RDD[Any]:
        """The RDD of what `to_rows` makes of each batch of `frame`."""
        source = Source((frame,), functools.partial(blocks.read_rows, to_rows))
        return firesteel.rdd.RDD(sc, "MapPartitionsRDD", source)

    def _to_frame(self, schema: str, to_table: Callable[[list[Any]], _core.Table]) -> _core.Frame:
        """The frame of what `to_table` makes of each batch of elements."""
        return self._written(functools.partial(task.write_rows, to_table), schema)

    # Identity

    @property
    def context(self) -> SparkContext:
        """The context that made this RDD."""
        return self.ctx

    def id(self) -> int:
        """A number that no other RDD of the context has."""
        return self._id

    def name(self) -> str | None:
        """What `setName` set."""
        return self._name

    def setName(self, name: str) -> Self:
        """Names the RDD, for its `repr` and `toDebugString`."""
        self._name = name or None
        return self

    def getNumPartitions(self) -> int:
        """How many partitions there are."""
        if self._count is None and self._pipelined:
            self._count = self._parents[0].getNumPartitions()
        elif self._count is None:
            self._count = self._source().frames[0].partition_count()
        return self._count

    def toDebugString(self) -> bytes:
        """The lineage, and for each function whether it is compiled, or else why not."""
        from firesteel.rdd.describe import describe

        return describe(self).encode()

    def __repr__(self) -> str:
        return f"{self._name or ''} {self._label}[{self._id}]".lstrip()

    def __reduce__(self) -> NoReturn:
        raise PySparkRuntimeError(
            "An RDD works on the driver only, so a task or a broadcast cannot use one. "
            "Join the two RDDs, or collect this one and broadcast the result.",
            errorClass="RDD_TRANSFORM_ONLY_VALID_ON_DRIVER",
        )

    def _ancestry(self) -> Iterator[tuple[Lineage, int]]:
        """This RDD and each that it is made of, once, with the number of shuffles on the way."""
        seen, waiting = set(), [(self, 0)]
        while waiting:
            rdd, depth = waiting.pop()
            if rdd not in seen:
                seen.add(rdd)
                yield rdd, depth
                depth += rdd._label == "ShuffledRDD"
                waiting += [(parent, depth) for parent in reversed(rdd._parents)]

    # Keeping

    def cache(self) -> Self:
        """Keeps each partition once it has been computed."""
        return self.persist()

    def persist(self, storageLevel: StorageLevel = StorageLevel.MEMORY_ONLY) -> Self:
        """As `cache`. The core chooses between memory and disk, so the level is only a hint."""
        if not isinstance(storageLevel, StorageLevel):
            raise TypeError(f"persist takes a StorageLevel, not {type(storageLevel).__name__}.")
        if self._level not in (StorageLevel.NONE, storageLevel):
            raise PySparkRuntimeError(
                f"This RDD is already persisted as {self._level}. Unpersist it to change that."
            )
        if storageLevel != StorageLevel.NONE:
            self._keep()
        self.is_cached, self._level = True, storageLevel
        return self

    def _keep(self) -> None:
        self._lowered = self._block_source()
        if not self._lowered.stored:
            self._lowered.frame.cache()

    def unpersist(self, blocking: bool = False) -> Self:
        """Frees what `cache` kept."""
        if self.is_cached and not self.ctx._stopped and not self._source().stored:
            self._source().frames[0].uncache()
        self.is_cached, self._level = False, StorageLevel.NONE
        return self

    def getStorageLevel(self) -> StorageLevel:
        """What `persist` was given."""
        return self._level

    def cleanShuffleDependencies(self, blocking: bool = False) -> None:
        """Frees the shuffles that this RDD is made of. They are run again if they are needed."""
        for rdd, _ in self._ancestry():
            if rdd._label == "ShuffledRDD" and not (rdd.is_cached or rdd.is_checkpointed):
                frame = rdd._source().frame
                frame.uncache()
                frame.cache()

    def checkpoint(self) -> None:
        """After the next action, saves the RDD under the checkpoint folder and cuts its lineage."""
        if self.ctx._checkpoint_folder is None:
            raise PySparkRuntimeError(
                "checkpoint needs a folder. Call sc.setCheckpointDir first, or use localCheckpoint."
            )
        self._await_checkpoint(local=False)

    def localCheckpoint(self) -> None:
        """After the next action, keeps the RDD's partitions and cuts its lineage."""
        self._await_checkpoint(local=True)

    def _await_checkpoint(self, local: bool) -> None:
        if not self._checkpoint_done:
            self._keep()
            self.is_checkpointed, self._checkpoint_is_local = True, local
            self.ctx._awaiting_checkpoint.add(self)

    def _complete_checkpoints(self) -> None:
        if waiting := self.ctx._awaiting_checkpoint:
            for rdd, _ in reversed(list(self._ancestry())):
                if rdd in waiting:
                    waiting.discard(rdd)
                    rdd._write_checkpoint()

    def _write_checkpoint(self) -> None:
        from firesteel.rdd import saving, sources

        if self.getNumPartitions() == 0 or self._checkpoint_is_local:
            self._lowered = Source((self._source().frame.checkpoint(),), stored=True)
        else:
            path = os.path.join(str(self.ctx._checkpoint_folder), f"rdd-{self._id}")
            self._lowered = sources.saved_partitions(self.ctx, saving.save_pickles(self, path, 0))
            self._checkpoint_file = f"file:{path}"
            if self.is_cached:
                self._keep()
        self._checkpoint_done, self._pipelined = True, False
        self._parents, self._steps = (), ()

    def isCheckpointed(self) -> bool:
        """Whether a checkpoint of either kind has been made."""
        return self._checkpoint_done

    def isLocallyCheckpointed(self) -> bool:
        """Whether `localCheckpoint` has been called."""
        return self._checkpoint_is_local

    def getCheckpointFile(self) -> str | None:
        """The address to which `checkpoint` has saved the RDD."""
        return self._checkpoint_file


def _slices(table: _core.Table) -> Iterator[_core.Table]:
    for start in range(0, len(table), _FETCHED_TOGETHER):
        yield table.slice(start, min(_FETCHED_TOGETHER, len(table) - start))
