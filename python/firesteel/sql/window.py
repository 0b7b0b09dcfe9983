"""Window specifications: which rows, in which order, a window function sees."""

from __future__ import annotations

import operator
from collections.abc import Sequence

from firesteel._core import Expr
from firesteel.sql.arguments import spread, wrong_type
from firesteel.sql.column import ColumnOrName, to_expr

__all__ = ["Window", "WindowSpec"]

_FARTHEST = 2**63 - 1

Bounds = tuple[str, int | None, int | None]


def _offset(name: str, value: int) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise wrong_type(name, "int", value) from None


def _bounds(kind: str, start: int, end: int) -> Bounds:
    # The comparisons come first so that infinite floats, too, mean unbounded.
    return (
        kind,
        None if start <= -_FARTHEST else _offset("start", start),
        None if end >= _FARTHEST else _offset("end", end),
    )


class WindowSpec:
    """A window's partitioning, order and frame. Each method gives a changed copy."""

    def __init__(
        self,
        partition: Sequence[Expr] = (),
        order: Sequence[Expr] = (),
        bounds: Bounds | None = None,
    ) -> None:
        self._partition = partition
        self._order = order
        self._bounds = bounds

    def partitionBy(self, *cols: ColumnOrName | Sequence[ColumnOrName]) -> WindowSpec:
        """Only rows that agree in these columns see each other."""
        return WindowSpec([to_expr(c) for c in spread(cols)], self._order, self._bounds)

    def orderBy(self, *cols: ColumnOrName | Sequence[ColumnOrName]) -> WindowSpec:
        """Orders the rows. Unless a frame is set, a row sees those up to its last equal."""
        return WindowSpec(self._partition, [to_expr(c) for c in spread(cols)], self._bounds)

    def rowsBetween(self, start: int, end: int) -> WindowSpec:
        """A frame of positions relative to the current row, both ends included."""
        return WindowSpec(self._partition, self._order, _bounds("rows", start, end))

    def rangeBetween(self, start: int, end: int) -> WindowSpec:
        """A frame of sort-key values relative to the current row's, both ends included."""
        return WindowSpec(self._partition, self._order, _bounds("range", start, end))


class Window:
    """Starts a `WindowSpec`, as in `Window.partitionBy("shop").orderBy("day")`."""

    unboundedPreceding = -_FARTHEST - 1
    unboundedFollowing = _FARTHEST
    currentRow = 0

    partitionBy = WindowSpec().partitionBy
    orderBy = WindowSpec().orderBy
    rowsBetween = WindowSpec().rowsBetween
    rangeBetween = WindowSpec().rangeBetween
