"""Totals that tasks add to and the driver reads.

A task adds to a partial total of its own, which reaches the driver only if the task succeeds.
"""

from __future__ import annotations

import copy
import itertools
import pickle
import threading
import weakref
from typing import Any, Generic, TypeVar

from firesteel import _pickling
from firesteel.errors import PySparkRuntimeError

__all__ = ["Accumulator", "AccumulatorParam"]

T = TypeVar("T")

_ids = itertools.count()
_lock = threading.RLock()
_on_driver: weakref.WeakValueDictionary[int, Accumulator[Any]] = weakref.WeakValueDictionary()
_partial_totals: dict[int, Any] = {}  # of the task that this worker is running


class AccumulatorParam(Generic[T]):
    """Says how to add up a type. Subclass it, and pass an instance to `sc.accumulator`."""

    def zero(self, value: T) -> T:
        """A total of nothing, shaped like `value`."""
        raise NotImplementedError(f"{type(self).__name__} must define zero(value).")

    def addInPlace(self, value1: T, value2: T) -> T:
        """The sum of both. It may change `value1` and return it."""
        raise NotImplementedError(f"{type(self).__name__} must define addInPlace(value1, value2).")


class AddingAccumulatorParam(AccumulatorParam[T]):
    """Adds with `+=`, starting from `zero_value`."""

    def __init__(self, zero_value: T) -> None:
        self.zero_value = zero_value

    def zero(self, value: T) -> T:
        return self.zero_value

    def addInPlace(self, value1: Any, value2: Any) -> Any:
        value1 += value2
        return value1


INT_ACCUMULATOR_PARAM = AddingAccumulatorParam(0)
FLOAT_ACCUMULATOR_PARAM = AddingAccumulatorParam(0.0)
COMPLEX_ACCUMULATOR_PARAM = AddingAccumulatorParam(0j)


class Accumulator(Generic[T]):
    """A shared total, made by `sc.accumulator`. Tasks may only add to it."""

    def __init__(self, value: T, accum_param: AccumulatorParam[T]) -> None:
        self.aid = next(_ids)
        self.accum_param = accum_param
        self._value = value
        self._in_task = False  # if true, `_value` is the zero that each task starts from
        _on_driver[self.aid] = self

    def __reduce__(self) -> tuple[Any, ...]:
        return _for_tasks, (self.aid, self.accum_param.zero(self._value), self.accum_param)

    @property
    def value(self) -> T:
        """The total so far. Only the driver may read or set it."""
        self._require_driver()
        return self._value

    @value.setter
    def value(self, value: T) -> None:
        self._require_driver()
        self._value = value

    def _require_driver(self) -> None:
        if self._in_task:
            raise PySparkRuntimeError(
                "A task can only add to an accumulator. Use its value on the driver.",
                errorClass="VALUE_NOT_ACCESSIBLE",
            )

    def add(self, term: T) -> None:
        """Adds `term` to the total."""
        if not self._in_task:
            with _lock:
                self._value = self.accum_param.addInPlace(self._value, term)
            return
        if self.aid not in _partial_totals:
            _partial_totals[self.aid] = copy.deepcopy(self._value)
        _partial_totals[self.aid] = self.accum_param.addInPlace(_partial_totals[self.aid], term)

    def __iadd__(self, term: T) -> Accumulator[T]:
        self.add(term)
        return self

    def __str__(self) -> str:
        return str(_partial_totals.get(self.aid, self._value))

    def __repr__(self) -> str:
        return f"Accumulator<id={self.aid}, value={self}>"


def _for_tasks(aid: int, zero: T, accum_param: AccumulatorParam[T]) -> Accumulator[T]:
    if (original := _on_driver.get(aid)) is not None:
        return original
    accumulator: Accumulator[T] = Accumulator.__new__(Accumulator)
    vars(accumulator).update(aid=aid, accum_param=accum_param, _value=zero, _in_task=True)
    return accumulator


def _start_task() -> None:
    _partial_totals.clear()


def _report(work: tuple[int, ...], attempt: int) -> bytes:
    """What this task added. `work` is the same for each attempt at the same rows."""
    return _pickling.dumps_in_worker((work, attempt, _partial_totals)) if _partial_totals else b""


class _Ledger:
    """Applies tasks' reports on the driver, once for each piece of work.

    A function may succeed and yet run again, because a later step of its task failed.
    """

    _REMEMBERED = 100_000

    def __init__(self) -> None:
        self._attempts: dict[tuple[int, ...], int] = {}

    def apply(self, report: bytes) -> None:
        work, attempt, totals = pickle.loads(report)
        with _lock:
            if len(self._attempts) > 2 * self._REMEMBERED:
                self._attempts = dict(list(self._attempts.items())[-self._REMEMBERED :])
            if self._attempts.setdefault(work, attempt) != attempt:
                return
            for aid, total in totals.items():
                if (accumulator := _on_driver.get(aid)) is not None:
                    accumulator.add(total)
