"""Where rows lie and whether they are kept: partitioning, hints, caches and checkpoints."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

from firesteel._core import Frame
from firesteel.errors import AnalysisException, IllegalArgumentException, PySparkValueError
from firesteel.sql.arguments import expect, spread
from firesteel.sql.column import Column, ColumnOrName, to_expr
from firesteel.sql.dataframe.base import DataFrameBase
from firesteel.storagelevel import StorageLevel

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame

_BROADCAST_HINTS = {"broadcast", "broadcastjoin", "mapjoin"}
# These choose among ways to the same rows, and the engine makes that choice itself.
_STRATEGY_HINTS = {"merge", "mergejoin", "shuffle_merge", "shuffle_hash", "shuffle_replicate_nl"}


def _positive(count: int) -> int:
    expect("numPartitions", count, int)
    if count < 1:
        raise IllegalArgumentException(f"`numPartitions` must be at least 1, but is {count}.")
    return count


class Layout(DataFrameBase):
    _storage_level = StorageLevel.MEMORY_AND_DISK_DESER

    def repartition(self, numPartitions: int | ColumnOrName, *cols: ColumnOrName) -> DataFrame:
        """Shuffles rows evenly, or by the hash of columns. The count may be left out."""
        return self._derive(self._shuffled("hash", numPartitions, cols))

    def repartitionByRange(
        self, numPartitions: int | ColumnOrName, *cols: ColumnOrName
    ) -> DataFrame:
        """Shuffles rows so that each partition holds a range of the columns' values."""
        if isinstance(numPartitions, int) and not cols:
            raise PySparkValueError("`repartitionByRange` needs a column.", "CANNOT_BE_EMPTY")
        return self._derive(self._shuffled("range", numPartitions, cols))

    def repartitionById(self, numPartitions: int, partitionIdCol: ColumnOrName) -> DataFrame:
        """Sends each row to the partition that an integer column names, modulo the count."""
        expect("numPartitions", numPartitions, int)
        if numPartitions < 1:
            raise PySparkValueError(
                f"`numPartitions` must be at least 1, but is {numPartitions}.", "VALUE_NOT_POSITIVE"
            )
        return self._derive(self._frame.repartition("id", numPartitions, [to_expr(partitionIdCol)]))

    def _shuffled(self, how: str, first: Any, rest: Sequence[Any]) -> Frame:
        expect("numPartitions", first, int, Column, str)
        if not isinstance(first, int):
            return self._frame.repartition(how, None, self._exprs([first, *rest]))
        keys = self._exprs(rest)
        return self._frame.repartition(how if keys else "round_robin", _positive(first), keys)

    def coalesce(self, numPartitions: int) -> DataFrame:
        """Merges partitions down to this many, with no shuffle."""
        return self._derive(self._frame.coalesce(_positive(numPartitions)))

    def hint(self, name: str, *parameters: Any) -> DataFrame:
        """Asks for a broadcast join, or for a partitioning, by the name of a SQL hint."""
        expect("name", name, str)
        hint, given = name.lower(), spread(parameters)
        if hint in _BROADCAST_HINTS:
            return self._derive(self._frame.broadcast())
        if hint in ("repartition", "rebalance"):
            return self.repartition(*given) if given else self._derive(self._frame)
        if hint in ("coalesce", "repartition_by_range"):
            if not given or (hint == "coalesce" and len(given) > 1):
                wanted = "one number" if hint == "coalesce" else "at least one column"
                raise AnalysisException(f"The hint {name} takes {wanted}.")
            return self.coalesce(*given) if hint == "coalesce" else self.repartitionByRange(*given)
        if hint not in _STRATEGY_HINTS:
            warnings.warn(f"The hint {name!r} is unknown and has no effect.", stacklevel=2)
        return self._derive(self._frame)

    @property
    def is_cached(self) -> bool:
        """Whether `cache` or `persist` is in force."""
        return self._frame.is_cached

    @property
    def storageLevel(self) -> StorageLevel:
        """The level that was asked for, or `StorageLevel.NONE`."""
        return self._storage_level if self.is_cached else StorageLevel(False, False, False, False)

    def cache(self) -> Self:
        """Keeps the rows once they are computed: in memory, or on disk past the budget."""
        return self.persist()

    def persist(self, storageLevel: StorageLevel = StorageLevel.MEMORY_AND_DISK_DESER) -> Self:
        """As `cache`. The level is a hint: the memory budget decides where blocks lie."""
        expect("storageLevel", storageLevel, StorageLevel)
        if not self.is_cached:
            self._frame.cache()
            self._storage_level = storageLevel
        return self

    def unpersist(self, blocking: bool = False) -> Self:
        """Frees the cached rows, at once."""
        self._frame.uncache()
        return self

    def checkpoint(self, eager: bool = True) -> DataFrame:
        """Computes the rows now and forgets their plan; or, if not `eager`, on first use."""
        if eager:
            return self._derive(self._frame.checkpoint())
        return self._derive(self._frame.select(self._frame.columns())).cache()

    def localCheckpoint(
        self, eager: bool = True, storageLevel: StorageLevel | None = None
    ) -> DataFrame:
        """As `checkpoint`. The level is a hint, as in `persist`."""
        return self.checkpoint(eager)
