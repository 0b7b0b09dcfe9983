"""`mapInPandas` and `mapInArrow`: a partition's batches through a Python function."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from firesteel._core import Frame, Table
from firesteel._meeting import Meeting
from firesteel.sql.arguments import expect, wrong_type
from firesteel.sql.pandas.batches import batches_for, sliced, wrong_result
from firesteel.sql.types import StructType, parse_type
from firesteel.taskcontext import BarrierTaskContext

if TYPE_CHECKING:
    from firesteel.sql.dataframe import DataFrame
    from firesteel.sql.dataframe.base import DataFrameBase


class BatchTask:
    """Passes a partition to a function that takes and gives iterators of batches."""

    _meeting: Meeting | None = None

    def __init__(
        self, source: DataFrameBase, function: Callable, schema: StructType | str, library: str
    ) -> None:
        if not callable(function):
            raise wrong_type("func", "callable", function)
        expect("schema", schema, StructType, str)
        result = parse_type(schema)
        if not isinstance(result, StructType):
            raise wrong_type("schema", "a list of columns, such as 'id long, x double'", result)
        self._function, self._schema = function, result
        self._batches = batches_for(library, source._setting("spark.sql.session.timeZone", "UTC"))
        self._most = int(source._setting("spark.sql.execution.arrow.maxRecordsPerBatch", "10000"))

    def meet_peers(self, source: DataFrameBase) -> None:
        """Makes this a barrier task, whose partitions must all run at the same time."""
        self._meeting = Meeting.of(
            source.sparkSession.sparkContext, source._frame.partition_count()
        )

    def over(self, frame: Frame, source: DataFrameBase) -> DataFrame:
        """The result of running this task on each partition of `frame`."""
        name = getattr(self._function, "__name__", type(self._function).__name__)
        function = source.sparkSession.sparkContext._function(name, self, self._schema.json())
        return source._derive(frame.map_partitions(function))

    def __call__(self, partition: int, inputs: Callable[[int], Iterator[Table]]) -> Iterator[Table]:
        if self._meeting is not None:
            BarrierTaskContext._enter(self._meeting.folder)
        return self._tables(self._function(self._pieces(inputs(0))), allow_surplus=True)

    def _pieces(self, tables: Iterable[Table]) -> Iterator[Any]:
        for table in sliced(tables, self._most):
            yield from self._batches.pieces(table)

    def _tables(self, results: Any, allow_surplus: bool) -> Iterator[Table]:
        if not isinstance(results, Iterable) or hasattr(results, "shape"):
            raise wrong_result("an iterator of batches", results)
        for result in results:
            if (table := self._batches.from_rows(result, self._schema, allow_surplus)) is not None:
                yield table
