"""What becomes of the rows at the end of a chain.

Each sink says the same thing twice: `take` runs in CPython, and the lines are compiled. Both carry
`state` from one batch to the next, so either can go on where the other stopped.
"""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any

Function = Callable[..., Any]


class Sink:
    """The compiled lines call `functions` as g0, g1, ..., and may use the prelude's names."""

    before: tuple[str, ...] = ()
    tidy: tuple[str, ...] = ()
    """Frees what the last input row made, which is everything since `mark`, unless it is kept."""
    each: tuple[str, ...] = ()
    after = "state"
    resumable = True
    """Whether compiled code may go on after `take`."""

    def __init__(self, state: Any, *functions: Function) -> None:
        self.state = state
        self.functions = functions

    def take(self, rows: Iterator[Any]) -> None:
        raise NotImplementedError

    def examples(self) -> list[Any]:
        """States whose types compiled code should expect."""
        return [self.state]


class Collect(Sink):
    """Holds one batch's rows."""

    before = ("made = []",)
    each = ("made.append(row)",)
    after = "made"

    def take(self, rows: Iterator[Any]) -> None:
        self.state = list(rows)


class Count(Sink):
    before = ("state = index(state)",)
    each = ("state += 1",)
    tidy = ("free_since(mark, None)",)

    def take(self, rows: Iterator[Any]) -> None:
        self.state += sum(1 for _ in rows)


class Sum(Sink):
    """The state is the total, and the rounding error that `sum` tracks since CPython 3.12."""

    before = ("total, error = state", "error = float(error)")
    each = ("total, error = add_to_sum(total, error, row)",)
    after = "total, require_small(error)"
    tidy = ("free_since(mark, total)",)
    resumable = False

    def take(self, rows: Iterator[Any]) -> None:
        total, error = self.state
        if error:
            # Adding and removing a huge number moves the start into sum's own error term.
            huge = 2.0**1000
            self.state = sum(itertools.chain((huge, -huge, total), rows), error), 0.0
        else:
            self.state = sum(rows, total), 0.0

    def total(self) -> Any:
        total, error = self.state
        return total + error if error else total


class Reduce(Sink):
    """The state says whether there has been a row, and the value so far."""

    before = ("started, value = state", "started = bool(started)")
    each = ("value = g0(value, row) if started else row", "started = True")
    after = "started, value"
    tidy = ("free_since(mark, value)",)

    def take(self, rows: Iterator[Any]) -> None:
        started, value = self.state
        for first in [value] if started else itertools.islice(rows, 1):
            self.state = True, functools.reduce(self.functions[0], rows, first)

    def examples(self) -> list[Any]:
        return [self.state if self.state[0] else (False,)]


class Fold(Sink):
    each = ("state = g0(state, row)",)
    tidy = ("free_since(mark, state)",)

    def take(self, rows: Iterator[Any]) -> None:
        self.state = functools.reduce(self.functions[0], rows, self.state)


class Combine(Sink):
    """The state is a dict of combiners; the functions make one and add a value to one."""

    # A dict takes memory for a new key, or to grow at the look-up after that.
    before = ("len(state)", "is_kept, may_grow = False, True")
    tidy = (
        "if is_kept: mark, is_kept = mark_heap(), False",
        "else: free_since(mark, None)",
    )
    each = (
        "key, value = row",
        "slot = dict_slot(state, key)",
        "is_new = slot_is_new(slot)",
        "value = g0(value) if is_new else g1(slot_value(state, slot), value)",
        "is_kept, may_grow = is_kept | may_grow | is_new | is_on_heap(value), is_new",
        "fill_slot(state, slot, value)",
    )

    def take(self, rows: Iterator[Any]) -> None:
        table = self.state
        create, add = self.functions
        for key, value in rows:
            table[key] = add(table[key], value) if key in table else create(value)
