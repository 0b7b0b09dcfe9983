"""The compiled loop of a scalar UDF."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from firesteel import _core
from firesteel.jit.blocks import new_heap
from firesteel.jit.programs import Loop, Packed, first_rows
from firesteel.jit.steps import define
from firesteel.jit.values import INT

_FAILURES_BEFORE_GIVING_UP = 3


@lru_cache(maxsize=64)
def _loop_source(names: tuple[str | None, ...]) -> Any:
    columns = [f"column{n}" for n in range(len(names))]
    arguments = [
        f"{column}[row]" if name is None else f"{name}={column}[row]"
        for name, column in zip(names, columns, strict=True)
    ]
    body = [
        *(f"len({column})" for column in columns),  # Settles their types outside the loop.
        "made = []",
        "for row in range(count):",
        f" made.append(function({', '.join(arguments)}))",
        "return made",
    ]
    return define(["count", *columns, "unused", "function"], body, {})


class ColumnRun:
    """Runs a function over one table after another. Its bindings are kept while all goes well."""

    def __init__(
        self, function: Any, names: Sequence[str | None] | None, table: _core.Table, result: str
    ) -> None:
        if names is None:
            names = [None] * len(json.loads(table.schema)["fields"])
        self._count = len(names)
        self._result = result
        self._heap = new_heap()
        self._successes = self._failures = 0
        self._loop: Loop | None = None
        if all(name is None or name.isidentifier() for name in names):
            try:
                self._loop = Loop(_loop_source(tuple(names)), [function])
            except SyntaxError:  # A keyword such as `in` can't be written in a call.
                pass

    def apply(self, table: _core.Table) -> _core.Table | None:
        loop = self._loop
        if loop is None:
            return None
        while (column := self._attempt(loop, table)) is None and loop.has_learnt:
            pass
        if column is not None:
            self._successes += 1
            return column
        loop.forget_bindings()
        self._failures += 1
        if self._failures >= max(_FAILURES_BEFORE_GIVING_UP, self._successes):
            self._loop = None
        return None

    def _attempt(self, loop: Loop, table: _core.Table) -> _core.Table | None:
        heap = self._heap
        heap.clear()
        loop.has_learnt = False
        columns: list[Packed] = []
        for position in range(self._count):
            column = heap.from_column(table, position)
            if column is None:
                return None
            columns.append(column)

        def examples() -> list[list[Any]]:
            return [[0], *([first_rows(heap, column)] for column in columns), []]

        if not loop.prepare(examples) or not loop.open(heap):
            return None
        made = loop.run(heap, [(INT, len(table)), *columns, (INT, 0)])
        result = None if made is None else heap.to_column(made, self._result)
        if result is not None:
            loop.close(heap)
        return result
