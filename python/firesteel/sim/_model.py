"""A user's model in a worker: ranges of trials become tables, by compiled code or by CPython.

Each trial starts its own stream, so any range can be run again, either way, with the same result.
"""

from __future__ import annotations

import copy
import pickle
import random
import sys
import time
from collections.abc import Callable, Generator, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from firesteel import _core
from firesteel.jit.report import general_obstacle
from firesteel.sim._fields import Layout, schema_json
from firesteel.sim._rng import Rng

if TYPE_CHECKING:
    from firesteel.jit.trials import TrialLoop

Inputs = Callable[[int], Iterator[_core.Table]]

_FIRST_BATCH = 16
_MOST_BATCH = 1 << 15
_BATCH_SECONDS = 0.02
_BATCH_BYTES = 4 << 20


class Model(NamedTuple):
    """All that decides the trials. Without a sweep, `rows` has one row of no parameters."""

    function: Callable[..., Any]
    seed: int
    method: str
    replicates: int
    names: list[str]
    rows: list[tuple[Any, ...]]
    compiles: bool

    def parameters(self, row: int) -> dict[str, Any]:
        return dict(zip(self.names, self.rows[row], strict=True))


def _global_states() -> dict[str, Any]:
    states: dict[str, Any] = {"random": random.getstate()}
    if (numpy_random := sys.modules.get("numpy.random")) is not None:
        states["numpy.random"] = pickle.dumps(numpy_random.get_state(legacy=False))
    return states


class Interpreter:
    """Runs trials in CPython.

    A global generator that the model turns out to use is seeded anew for each trial. That takes
    longer than most trials do, so the others are only watched.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self.rng = Rng(_core.Stream(model.seed, model.method, model.replicates))
        self.seeded: set[str] = set()
        """The modules whose global generators the model draws from."""

    def run(self, row: int, trials: range, keep: Callable[[Any], Any]) -> list[Any]:
        """What `keep` makes of each trial's result."""
        while True:
            before = _global_states()
            try:
                kept = self._run_once(row, trials, keep)
            except Exception:
                if not self._notice_draws(before):
                    raise
            else:
                if not self._notice_draws(before):
                    return kept

    def _notice_draws(self, before: dict[str, Any]) -> bool:
        """Whether the trials must run again, as they may have drawn from an unseeded generator."""
        after = _global_states()
        used = {name for name in before if before[name] != after.get(name)} - self.seeded
        self.seeded |= used
        return bool(used or after.keys() - before.keys())

    def _run_once(self, row: int, trials: range, keep: Callable[[Any], Any]) -> list[Any]:
        function, rng, start = self._model.function, self.rng, self.rng._stream.start
        given = parameters = self._model.parameters(row)
        may_change = any(isinstance(value, list | dict | tuple) for value in given.values())
        kept = []
        for trial in trials:
            start(trial)
            if self.seeded:
                self._seed_globals(trial)
            if may_change:
                parameters = copy.deepcopy(given)
            try:
                kept.append(keep(function(rng, **parameters)))
            except Exception as error:
                error.add_note(f"This happened in {described(trial, given)}.")
                raise
        return kept

    def _seed_globals(self, trial: int) -> None:
        # Both are Mersenne Twisters, which must not get the same key.
        words = [*divmod(self._model.seed, 1 << 32), *divmod(trial, 1 << 32)]
        if "random" in self.seeded:
            random.seed(1 << 128 | self._model.seed << 64 | trial)
        if "numpy.random" in self.seeded:
            sys.modules["numpy.random"].seed(words)


def described(trial: int, parameters: dict[str, Any]) -> str:
    values = ", ".join(f"{name}={value!r:.80}" for name, value in parameters.items())
    return f"trial {trial}" + (f", with {values}" if values else "")


def compiled_loop(model: Model, rng: Rng, row: int, layout: Layout) -> TrialLoop:
    from firesteel.jit.trials import TrialLoop

    return TrialLoop(model.function, rng, model.parameters(row), layout.fields, layout.types)


class TrialTask:
    """Answers a row (trials, part, parts) with that part of all trials of all parameters.

    Its tables hold the parameters, `trial`, and the fields. `stored` has the parameters' columns.
    """

    def __init__(self, model: Model, layout: Layout, stored: list[list[Any]], schema: str) -> None:
        self._model, self._layout = model, layout
        self._stored, self._parameter_schema = stored, schema
        self._schema = schema_json(("trial", *layout.names), ("long", *layout.types))

    def __call__(self, partition: int, inputs: Inputs) -> Iterator[_core.Table]:
        interpreter = Interpreter(self._model)
        for table in list(inputs(0)):
            for count, part, parts in zip(*map(table.column, range(3)), strict=True):
                total = count * len(self._model.rows)
                start, stop = total * part // parts, total * (part + 1) // parts
                size = _FIRST_BATCH
                while start < stop:
                    row, first = divmod(start, count)
                    trials = range(first, min(count, first + stop - start))
                    size = yield from self._run_row(interpreter, row, trials, size)
                    start += len(trials)

    def _run_row(
        self, interpreter: Interpreter, row: int, trials: range, size: int
    ) -> Generator[_core.Table, None, int]:
        """Batches grow while they are quick and small. Gives the size to go on with.

        Where compiled code bails out they shrink, so that CPython gets little more than the trial
        that needs it. The longer that goes on, the more CPython takes at a time.
        """
        loop = None
        if general_obstacle(self._model.compiles) is None:
            loop = compiled_loop(self._model, interpreter.rng, row, self._layout)
        constants, share = None, _FIRST_BATCH
        while trials:
            batch, started = trials[:size], time.monotonic()
            columns = loop.run(batch) if loop else None
            if loop and columns:
                share, memory = _FIRST_BATCH, loop.memory
            else:
                if loop and loop.obstacle():
                    loop = None
                elif loop and len(batch) > share:
                    size = max(len(batch) // 4, share)
                    continue
                elif loop:
                    loop.forget_bindings()
                columns, memory = [self._interpret(interpreter, row, batch)], 0
                share = min(2 * share, _MOST_BATCH)
            if time.monotonic() - started > _BATCH_SECONDS or memory > _BATCH_BYTES:
                size = max(size // 2, 1)
            elif len(batch) == size:
                size = min(2 * size, _MOST_BATCH)
            if self._stored:
                if constants is None or len(constants) < len(batch):
                    repeated = [[column[row]] * len(batch) for column in self._stored]
                    constants = _core.Table.from_columns(repeated, self._parameter_schema)
                columns.insert(0, constants.slice(0, len(batch)))
            yield _core.Table.beside(columns)
            trials = trials[len(batch) :]
        return size

    def _interpret(self, interpreter: Interpreter, row: int, trials: range) -> _core.Table:
        rows = interpreter.run(row, trials, self._layout.stored)
        columns = [list(trials), *map(list, zip(*rows, strict=True))]
        return _core.Table.from_columns(columns, self._schema)
