"""The worker's side of `pandas_udf` and `arrow_udf`: batches of arguments in, a column out."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from firesteel._core import Table
from firesteel.errors import PySparkRuntimeError
from firesteel.sql.pandas.batches import (
    Batches,
    arrow,
    batches_for,
    schema_of,
    unpack,
    wrong_result,
)
from firesteel.sql.pandas.kinds import Kind
from firesteel.sql.types import DataType
from firesteel.sql.udf_rows import with_keywords
from firesteel.taskcontext import TaskContext


def column_task(
    kind: Kind,
    function: Callable[..., Any],
    keywords: Sequence[str | None],
    result: DataType,
    zone: str,
) -> _ColumnTask:
    """The task that calls `function` as its kind demands."""
    batches = batches_for(kind.library, zone)
    if kind.aggregates:
        adapted = _OfOneBatch(function) if kind.iterates else with_keywords(function, keywords)
        return _AggregateTask(adapted, result, batches)
    if kind.iterates:
        return _IteratorTask(function, result, batches)
    return _ColumnTask(with_keywords(function, keywords), result, batches)


def _as_item(columns: Sequence[Any]) -> Any:
    """What an iterator gives for one batch: its column, or a tuple of several."""
    return columns[0] if len(columns) == 1 else tuple(columns)


class _OfOneBatch:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def __call__(self, *columns: Any) -> Any:
        return self._function(iter([_as_item(columns)]))


class _ColumnTask:
    def __init__(self, function: Callable[..., Any], result: DataType, batches: Batches) -> None:
        self._function, self._result, self._batches = function, result, batches

    def __call__(self, partition: int, inputs: Callable[[int], Iterator[Table]]) -> Iterator[Table]:
        for table in inputs(0):
            if not len(table):
                continue
            answers = list(self._answer(table))
            if (given := sum(map(len, answers))) != len(table):
                raise PySparkRuntimeError(
                    f"The function must give one value for each row, but gave {given} for "
                    f"{len(table)}.",
                    "RESULT_ROWS_MISMATCH",
                )
            yield Table.concat(answers)

    def _answer(self, table: Table) -> Iterator[Table]:
        yield self._batches.from_column(self._function(*self._batches.columns(table)), self._result)


class _AggregateTask(_ColumnTask):
    """Each row of its input is a group: a list of structs that hold the arguments."""

    def _answer(self, table: Table) -> Iterator[Table]:
        groups = arrow().table(table).column(0).combine_chunks()
        kind: Any = schema_of(table.schema).fields[0].dataType
        rows = unpack(groups.flatten(), kind.elementType)
        results, start = [], 0
        for length in groups.value_lengths().fill_null(0).to_pylist():
            results.append(self._function(*self._batches.columns(rows.slice(start, length))))
            start += length
        yield self._batches.from_values(results, self._result)


class _Stream:
    """One call of an iterator function, which pauses between the batches of a partition.

    Its input ends when it asks for a batch before it has answered the last, as no later batch
    can arrive until then. It must then finish, and the next batch starts a new call.
    """

    def __init__(self, function: Callable[..., Any], first: Any) -> None:
        self.waiting = [first]
        self.has_ended = False
        results = function(self._feed())
        if not isinstance(results, Iterable):
            raise wrong_result("an iterator", results)
        self.results = iter(results)

    def _feed(self) -> Iterator[Any]:
        while self.waiting:
            yield self.waiting.pop()
        self.has_ended = True


class _IteratorTask(_ColumnTask):
    """Keeps the function's call alive, so that its set-up runs once a partition and worker."""

    _STREAMS_KEPT = 8

    def __init__(self, function: Callable[..., Any], result: DataType, batches: Batches) -> None:
        super().__init__(function, result, batches)
        self._streams: dict[int, _Stream] = {}

    def _answer(self, table: Table) -> Iterator[Table]:
        context = TaskContext.get()
        attempt = 0 if context is None else context.taskAttemptId()
        item = _as_item(self._batches.columns(table))
        if (stream := self._streams.pop(attempt, None)) is None:
            stream = _Stream(self._function, item)
        else:
            stream.waiting.append(item)
        owed = len(table)
        for result in stream.results:
            column = self._batches.from_column(result, self._result)
            owed -= len(column)
            yield column
            if owed < 0:
                return
            if owed == 0 and not stream.has_ended:
                self._keep(attempt, stream)
                return

    def _keep(self, attempt: int, stream: _Stream) -> None:
        self._streams[attempt] = stream
        if len(self._streams) > self._STREAMS_KEPT:
            del self._streams[next(iter(self._streams))]
