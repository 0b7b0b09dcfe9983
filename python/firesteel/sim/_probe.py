"""Tries a model in a worker before its DataFrame exists, to learn its columns and check it.

A column's type must suit trials that have not run. So integers make a `bigint` only if the compiler
shows that no float can come, and else a `double`, which holds them exactly.
"""

from __future__ import annotations

import contextlib
import io
import json
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from firesteel import _core, accumulators
from firesteel.jit import policy, report
from firesteel.sim._fields import Layout, array_of, field_names, plain, schema_json, split
from firesteel.sim._model import Inputs, Interpreter, Model, compiled_loop, described

if TYPE_CHECKING:
    from firesteel.jit.values import Shape

REPORT_SCHEMA = schema_json(["report"], ["string"])

_MOST_TRIALS = 64
_SECONDS = 0.05
_EXACT_IN_DOUBLE = 1 << 53


class Probe:
    """Gives one row of JSON: the layout, the line for `explain`, and the global generators used.

    With a `layout` given, it only checks.
    """

    def __init__(self, model: Model, count: int, layout: Layout | None) -> None:
        self._model, self._count, self._layout = model, count, layout

    def __call__(self, partition: int, inputs: Inputs) -> Iterator[_core.Table]:
        model, layout = self._model, self._layout
        interpreter = Interpreter(model)
        # The real run will print and count these trials.
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            fields, samples = self._sample(interpreter) if model.rows else (None, [])
        accumulators._start_task()
        layout = (
            Layout(fields, layout.types) if layout else self._infer(interpreter, fields, samples)
        )
        obstacle = report.general_obstacle(model.compiles)
        if obstacle is None and model.rows:
            obstacle = compiled_loop(model, interpreter.rng, 0, layout).obstacle()
        found = [*layout, report.line(model.function, obstacle), sorted(interpreter.seeded)]
        yield _core.Table.from_columns([[json.dumps(found)]], REPORT_SCHEMA)

    def _sample(self, interpreter: Interpreter) -> tuple[Any, list[list[Any]]]:
        """The fields, and their values in a few trials. Any later failure is left to the run."""
        fields = self._layout.fields if self._layout else None
        samples: list[list[Any]] = []

        def keep(result: Any) -> list[Any]:
            nonlocal fields
            if not samples and self._layout is None:
                fields = field_names(result)
            elif not samples and fields == ("value",) and field_names(result) is None:
                fields = None  # The schema `value double` also suits a single value.
            return _snapshot(split(result, fields))  # type: ignore[no-any-return]

        def run(number: int) -> list[Any]:
            return interpreter.run(*self._place(number), keep)[0]  # type: ignore[no-any-return]

        deadline = time.monotonic() + _SECONDS
        samples.append(run(0))
        try:
            while len(samples) < _MOST_TRIALS and time.monotonic() < deadline:
                samples.append(run(len(samples)))
        except Exception:
            if fields is None and all(value is None for (value,) in samples):
                raise  # Nothing is known of the columns yet.
        for number, values in enumerate(samples):
            if _text(again := run(number)) != _text(values):
                raise self._not_repeatable(number, values, again)
        return fields, samples

    def _place(self, number: int) -> tuple[int, range]:
        trial = number % max(self._count, 1)
        return number % len(self._model.rows), range(trial, trial + 1)

    def _not_repeatable(self, number: int, first: Any, second: Any) -> Exception:
        row, trials = self._place(number)
        return ValueError(
            f"The model is not repeatable: {described(trials[0], self._model.parameters(row))} "
            f"gave {first!r:.80} and then {second!r:.80}. It must not read the clock, or change "
            "anything that outlives a trial: copy a captured list before you shuffle it, and make "
            "any other generator in the model, as numpy.random.default_rng(rng.getrandbits(63))."
        )

    def _infer(self, interpreter: Interpreter, fields: Any, samples: list[list[Any]]) -> Layout:
        if fields is not None and not (fields and all(isinstance(name, str) for name in fields)):
            raise TypeError(
                f"The model's fields become columns, so it needs at least one, and their names "
                f"must be strings, but they are {list(fields)}."
            )
        columns = [list(column) for column in zip(*samples, strict=True)]
        shapes: list[Any] = [None] * len(columns)
        if policy.IS_SUPPORTED and not all(float in map(type, column) for column in columns):
            from firesteel.jit.result_types import result_shapes

            model = self._model
            values = {name: [row[n] for row in model.rows] for n, name in enumerate(model.names)}
            shapes = result_shapes(model.function, interpreter.rng, values, fields) or shapes
        if fields is None and _classes(columns[0], shapes[0]) <= {type(None)}:
            raise TypeError(
                "The model returned None in every trial that was tried. Return the trial's result; "
                "if that is seldom anything else, give sim.trials a schema."
            )
        return Layout(fields, list(map(_type_of, columns, shapes, fields or ["value"])))


def _snapshot(value: Any) -> Any:
    value = plain(value)
    return list(map(_snapshot, value)) if type(value) is list else value


def _text(values: list[Any]) -> str:
    """For comparing: NaN equals itself, and any other object is refused later for its type."""
    return json.dumps(values, skipkeys=True, default=lambda value: type(value).__name__)


def _classes(values: list[Any], shape: Shape | None) -> set[type]:
    """Those seen, and those that the compiler foresees."""
    classes = set(map(type, values))
    if shape is not None:
        from firesteel.jit.values import TYPES

        classes |= {TYPES[tag] if 0 <= tag < len(TYPES) else object for tag in shape.tags}
    return {list if kind is tuple else kind for kind in classes}


def _type_of(values: list[Any], shape: Shape | None, name: str) -> Any:
    present = [value for value in values if value is not None]
    classes = _classes(present, shape) - {type(None)}
    # A value of another sort than the first fails in its own trial, if one ever comes.
    first = type(present[0]) if present else next(iter(classes)) if len(classes) == 1 else float
    if first is str:
        return "string"
    if first is list:
        items = [item for value in present if type(value) is list for item in value]
        return array_of(_type_of(items, shape and shape.part("item"), name))
    if first not in (bool, int, float):
        raise TypeError(
            f"The model returned the type {first.__name__} for `{name}`. A result holds numbers, "
            "booleans, strings, None, or lists of those."
        )
    if first is float or float in classes:
        return "double"
    if int not in classes:
        return "boolean"
    is_huge = any(type(value) is int and abs(value) > _EXACT_IN_DOUBLE for value in present)
    return "long" if shape is not None or is_huge else "double"
