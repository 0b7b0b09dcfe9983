"""Runs a scalar UDF over the columns of a table as machine code."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from firesteel.jit import policy

if TYPE_CHECKING:
    from firesteel._core import Table
    from firesteel.jit.columns import ColumnRun


class ScalarFunction:
    """A function of a row's columns. `names` gives the keyword of each column, or `None`.

    `arity` is how many columns to pass; by default, all of them.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        result_type: str,
        enabled: bool = True,
        arity: int | None = None,
        names: Sequence[str | None] | None = None,
        min_rows: int = policy.MIN_ROWS,
    ) -> None:
        self._function = function
        self._result_type = result_type
        self._enabled = enabled
        self._names = names if names is not None or arity is None else [None] * arity
        self._rows_to_wait = min_rows
        self._run: ColumnRun | None = None

    def apply(self, table: Table) -> Table | None:
        """The column of results; or `None`, with nothing done, if CPython must compute it."""
        if not (self._enabled and policy.IS_SUPPORTED and len(table)):
            return None
        if self._run is None:
            self._rows_to_wait -= len(table)
            if self._rows_to_wait > 0 and not policy.may_run_long([self._function]):
                return None
            from firesteel.jit.columns import ColumnRun

            self._run = ColumnRun(self._function, self._names, table, self._result_type)
        return self._run.apply(table)
