"""Actions that run the plan and hand its rows to Python, Arrow, pandas or NumPy."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from operator import methodcaller
from typing import TYPE_CHECKING, Any, overload

from firesteel import _footprint
from firesteel._core import Expr, Frame, Table
from firesteel._missing import require
from firesteel.errors import PySparkValueError
from firesteel.sql.column import ColumnOrName
from firesteel.sql.conversion import to_pandas, to_rows
from firesteel.sql.dataframe.base import DataFrameBase
from firesteel.sql.dataframe.rows import row_count
from firesteel.sql.expressions import apply
from firesteel.sql.types import Row

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    import pyarrow as pa

    from firesteel.rdd import RDD

_SMALL_BYTES = 4096
_MANY_ROWS = 4096


class Actions(DataFrameBase):
    def count(self) -> int:
        """The number of rows."""
        return self._frame.count()

    def isEmpty(self) -> bool:
        """Whether there is no row. Stops at the first."""
        return self._frame.limit(1).count() == 0

    def collect(self) -> list[Row]:
        """All rows."""
        return self._rows(self._frame.collect())

    def take(self, num: int) -> list[Row]:
        """The first `num` rows."""
        return self._rows(self._frame.limit(row_count("num", num)).collect())

    def _rows(self, table: Table) -> list[Row]:
        """The table's rows. They take several times its memory, so a sample is weighed first."""
        if len(table) >= _MANY_ROWS:
            budget = self.sparkSession._core.memory_budget()
            # One large row in the small sample must not refuse a result that fits.
            if all(self._bytes_as_rows(table, samples) > budget for samples in (8, 512)):
                raise _footprint.too_large(budget)
        return to_rows(table, self.schema)

    def _bytes_as_rows(self, table: Table, samples: int) -> int:
        rows = [table.slice(at, 1) for at in _footprint.positions(len(table), samples)]
        sample = to_rows(Table.concat(rows), self.schema)
        return _footprint.of_rows(sample, samples) * len(table) // samples

    def first(self) -> Row | None:
        """The first row, or `None`."""
        return next(iter(self.take(1)), None)

    @overload
    def head(self) -> Row | None: ...
    @overload
    def head(self, n: int) -> list[Row]: ...
    def head(self, n: int | None = None) -> Row | None | list[Row]:
        """As `first`; or, given a number, as `take`."""
        return self.first() if n is None else self.take(n)

    def tail(self, num: int) -> list[Row]:
        """The last `num` rows. Without a shuffle, only the last partitions are computed."""
        missing, frame = row_count("num", num), self._pickable()
        end, width = frame.partition_count(), 1
        rows: list[Row] = []
        while missing and end:
            start = max(end - width, 0)
            table = frame.pick(range(start, end)).collect()
            taken = min(missing, len(table))
            rows[:0] = self._rows(table.slice(len(table) - taken, taken))
            missing, end, width = missing - taken, start, width * 4
        return rows

    def toLocalIterator(self, prefetchPartitions: bool = False) -> Iterator[Row]:
        """All rows, with one partition in memory at a time. Prefetching is only a hint."""
        frame = self._pickable()
        for partition in range(frame.partition_count()):
            table = frame.pick([partition]).collect()
            for start in range(0, len(table), _MANY_ROWS):
                length = min(_MANY_ROWS, len(table) - start)
                yield from to_rows(table.slice(start, length), self.schema)

    def _pickable(self) -> Frame:
        """These rows, for many small actions. Each would run a shuffle anew, so that is kept."""
        shuffles = "Exchange" in self._frame.explain("simple")
        return self._frame.checkpoint() if shuffles else self._frame

    @cached_property
    def rdd(self) -> RDD:
        """The rows as an RDD, partition for partition."""
        return self._to_rdd(self._frame, partial(to_rows, schema=self.schema))

    def toJSON(self, use_unicode: bool = True) -> RDD:
        """An RDD with each row as a JSON object: text, or else UTF-8 bytes."""
        text = apply("to_json", apply("struct", Expr.column("*")))
        value = text if use_unicode else text.cast('"binary"')
        return self._to_rdd(self._frame.select([value]), methodcaller("column", 0))

    def _to_rdd(self, frame: Frame, read: Callable[[Table], Any]) -> RDD:
        from firesteel.rdd import RDD

        return RDD._from_frame(self.sparkSession.sparkContext, frame, read)

    def foreach(self, f: Callable[[Row], None]) -> None:
        """Calls `f` on each row, in the workers."""
        self.rdd.foreach(f)

    def foreachPartition(self, f: Callable[[Iterable[Row]], None]) -> None:
        """Calls `f` on an iterator over each partition, in the workers."""
        self.rdd.foreachPartition(f)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Runs the query and hands its batches to any Arrow library, without a copy."""
        return self._frame.collect().__arrow_c_stream__(requested_schema)

    def toArrow(self) -> pa.Table:
        """All rows as a `pyarrow.Table` that shares the engine's buffers."""
        table = require("pyarrow", "DataFrame.toArrow").table(self._frame.collect())
        # A small result may come in many tiny batches. One that is a single batch is not copied.
        return table.combine_chunks() if table.nbytes <= _SMALL_BYTES else table

    def toPandas(self) -> pd.DataFrame:
        """All rows as a pandas DataFrame, with timestamps in the session's time zone."""
        zone = self._setting("spark.sql.session.timeZone", "UTC")
        return to_pandas(self._frame.collect(), self.schema, zone)

    def to_numpy(self, *cols: ColumnOrName, dtype: Any = None) -> np.ndarray:
        """The given columns, or all, as an array. A null or a text column is an error.

        One numeric column gives one dimension, and one vector or array column a matrix; these are
        read-only, and are not copied if they lie in one batch. Several are set side by side.
        """
        numpy = require("numpy", "DataFrame.to_numpy")
        frame = self._frame.select(self._exprs(cols)) if cols else self._frame
        if not frame.names:
            raise PySparkValueError("`to_numpy` needs at least one column.", "CANNOT_BE_EMPTY")
        table = frame.collect()
        arrays = [table.to_numpy(index) for index in range(len(frame.names))]
        return numpy.asarray(arrays[0] if len(arrays) == 1 else numpy.column_stack(arrays), dtype)

    def to_torch(
        self, features: str | Sequence[str], label: str | Sequence[str] | None = None, **dtypes: Any
    ) -> Any:
        """Whole tensors: `(x, y)`, or `x` with no label. See `firesteel.torch.to_torch`."""
        from firesteel.torch import to_torch

        return to_torch(self._derive(self._frame), features, label, **dtypes)
