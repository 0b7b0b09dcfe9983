"""The compiled loop of `sim.trials`, which puts each field of a result straight into its column.

Types are Spark's, as JSON values: boolean, long, double, string, and arrays of those. As in the
prelude, the functions that the loop calls never run in CPython, and any `raise` hands over to it.
"""

from __future__ import annotations

import json
import keyword
from collections.abc import Mapping, Sequence
from functools import lru_cache
from operator import index
from typing import Any

from firesteel import _core
from firesteel.jit import containers, housekeeping, records
from firesteel.jit.blocks import new_heap
from firesteel.jit.builder import Builder
from firesteel.jit.programs import Loop
from firesteel.jit.registry import Call, Outcome, primitive
from firesteel.jit.steps import define
from firesteel.jit.values import DICT, INT, TUPLE, Compound, Const, Raises, Value, Var

_EXACT_IN_FLOAT = 1 << 53


@primitive
def _new_column(builder: Builder, count: Value) -> Value:
    """A list of `None`. It is made before the mark, so it gives no cause to free each trial."""
    allocates = builder.allocates
    nothing = containers.make_list(builder, Const(None))
    column = builder.call("mul", nothing.tag, nothing, count)
    builder.allocates = allocates
    return column


@primitive
def _put(builder: Builder, column: Var, position: Var, value: Value) -> Value:
    builder.store(containers.item_address(builder, column, position.variable), builder.box(value))
    return Const(None)


@primitive
def _fields_of(builder: Builder, result: Value, names: Compound) -> Outcome:
    """A result's fields, as a tuple in the order of `names`."""
    wanted = [name.value for name in names.items]
    found = records.fields(result)
    if found is not None and found.keys() == set(wanted):
        return Compound("tuple", tuple(found[name] for name in wanted))
    if result.tag == TUPLE:
        return result
    if result.tag != DICT:
        raise Raises
    builder.require(
        builder.integer(
            "ieq",
            containers.length(builder, builder.materialise(result)),
            builder.const(len(wanted)),
        )
    )
    return Call(Const(_values_at), result, names)


def _values_at(table: Any, names: Any) -> Any:
    return [table[name] for name in names]


def _as_boolean(value: Any) -> Any:
    if value is not None and type(value) is not bool:
        raise TypeError
    return value


def _as_long(value: Any) -> Any:
    return None if value is None else index(value)


def _as_double(value: Any) -> Any:
    if value is None:
        return None
    if type(value) is float:
        if value != value:
            raise ValueError
        return value
    if not -_EXACT_IN_FLOAT <= index(value) <= _EXACT_IN_FLOAT:
        raise OverflowError
    return float(value)


def _as_string(value: Any) -> Any:
    if value is not None and type(value) is not str:
        raise TypeError
    return value


def _as_array(items: Any, convert: Any) -> Any:
    if items is None:
        return None
    if type(items) is not list and type(items) is not tuple:
        raise TypeError
    return [convert(item) for item in items]


def _converter(kind: Any) -> str:
    if isinstance(kind, str):
        return f"_as_{kind}"
    return f"(lambda items: _as_array(items, {_converter(kind['elementType'])}))"


def can_pass(names: Sequence[str]) -> bool:
    """Whether these can be written as the keywords of a call."""
    return all(name.isascii() and name.isidentifier() for name in names) and not any(
        keyword.iskeyword(name) or name == "__debug__" for name in names
    )


def call_text(parameters: Sequence[str]) -> tuple[list[str], str]:
    """The last arguments of a function that calls the model, and the call."""
    values = [f"parameter{n}" for n in range(len(parameters))]
    keywords = [f"{name}={value}" for name, value in zip(parameters, values, strict=True)]
    return ["model", "rng", *values], f"model({', '.join(['rng', *keywords])})"


@lru_cache(maxsize=64)
def _loop_source(parameters: tuple[str, ...], fields: tuple[str, ...] | None, types: str) -> Any:
    kinds = json.loads(types)
    values, columns = ([f"{name}{n}" for n in range(len(kinds))] for name in ("value", "column"))
    each, arguments, call = ", ".join(values) + ",", *call_text(parameters)
    body = [
        "first, count = index(first), index(count)",
        *(f"{column} = _new_column(count)" for column in ["trials", *columns]),
        "mark = mark_heap()",
        "for position in range(count):",
        " _put(trials, position, first + position)",
        " rng._stream.start(first + position)",
        f" {each} = " + (f"{call}," if fields is None else f"_fields_of({call}, {fields!r})"),
        " is_kept = False",
    ]
    for value, column, kind in zip(values, columns, kinds, strict=True):
        body += [f" {value} = {_converter(kind)}({value})", f" _put({column}, position, {value})"]
        if kind not in ("boolean", "long", "double"):
            body[-1] += "; is_kept = True"
    body += [
        " if is_kept: mark = mark_heap()",
        " else: free_since(mark, None)",
        f"return ({', '.join(['trials', *columns])})",
    ]
    names = {**vars(housekeeping), **globals()}
    return define(["first", "count", "unused", *arguments], body, names)


def _item_of(heap: _core.Heap, address: int, position: int) -> tuple[int, int]:
    """An item of a tuple on the heap."""
    tag, (payload,) = _item_reader().run(heap, [address, 16 * position], 1)
    return tag, payload


@lru_cache(maxsize=1)
def _item_reader() -> _core.Program:
    code: list[tuple[Any, ...]] = [("argument", 0, 0), ("argument", 1, 1), ("load", 2, 0, 0)]
    code += [("iadd", 3, 2, 1), ("load", 4, 3, 0), ("load", 5, 3, 8), ("result", 5, 0)]
    return _core.Program([*code, ("return", 4)], [])


class TrialLoop:
    """Runs `model(rng, **parameters)` for ranges of trials.

    `fields` names the parts of a result, or is `None` if it is one value. `types` has their types.
    """

    def __init__(
        self,
        model: Any,
        rng: Any,
        parameters: Mapping[str, Any],
        fields: tuple[str, ...] | None,
        types: Sequence[Any],
    ) -> None:
        self._types = [json.dumps(kind) for kind in ("long", *types)]
        self._heap = new_heap()
        self._loop: Loop | None = None
        if can_pass(list(parameters)):
            source = _loop_source(tuple(parameters), fields, json.dumps(types))
            self._loop = Loop(source, [model, rng, *parameters.values()], takes_records=True)

    @property
    def memory(self) -> int:
        """The bytes that the last run took."""
        return self._heap.size

    def obstacle(self) -> str | None:
        """Compiles the loop if need be. Gives the reason if it must run in CPython."""
        loop = self._loop
        if loop is None:
            return "has a parameter whose name is not a Python name"
        loop.prepare(lambda: [[0], [0], []])
        assert loop.compiled is not None
        if loop.compiled.obstacle is None and loop.draws_from_captured:
            return "draws from a generator other than rng"
        return loop.compiled.obstacle

    def run(self, trials: range) -> list[_core.Table] | None:
        """The column of trial numbers, and one for each field; or `None` if CPython must do it."""
        loop, heap = self._loop, self._heap
        while loop is not None and self.obstacle() is None:
            heap.clear()
            if not loop.open(heap):
                break
            made = loop.run(heap, [(INT, trials.start), (INT, len(trials)), (INT, 0)])
            if made is not None:
                columns = [
                    heap.to_column(_item_of(heap, made[1], position), kind)
                    for position, kind in enumerate(self._types)
                ]
                found = [column for column in columns if column is not None]
                return found if len(found) == len(columns) else None
            if not loop.has_learnt:
                break
        return None

    def forget_bindings(self) -> None:
        """To be called when the model has run in CPython, where it may change anything."""
        if self._loop is not None:
            self._loop.forget_bindings()
