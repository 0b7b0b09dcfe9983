"""Where each task's output is, and how to compute it again.

The core holds an `Output` while it may read it, and the blocks go with that. Later outputs refer
only to its `Origin`, so lineage keeps recipes alive, but never data.
"""

from __future__ import annotations

import weakref
from typing import NamedTuple, Protocol

from firesteel import _core
from firesteel.cluster.executor import Finished
from firesteel.cluster.fetching import Blocks
from firesteel.cluster.nodes import Node
from firesteel.errors import PySparkException, SparkException


class Recipe:
    """A stage, and what each of its finished tasks read."""

    def __init__(self, stage: _core.Stage) -> None:
        self.id, self.count = stage.id, stage.count
        self.payload, self.owners = stage.payload, stage.owners
        self.inputs: dict[int, tuple[Origin, ...]] = {}


class Origin:
    """The task that made an output."""

    __slots__ = ("_output", "id", "recipe", "shape", "task")

    def __init__(self, recipe: Recipe, task: int, shape: int | None) -> None:
        self.recipe, self.task, self.shape = recipe, task, shape
        self.id = recipe.id + task
        self._output: weakref.ref[Output] | None = None

    def output(self) -> Output:
        """The one that is held, or else a new one that has yet to be computed."""
        if (output := self._output() if self._output else None) is None:
            output = Output(self)
            self._output = weakref.ref(output)
        return output


class Copy(NamedTuple):
    """An output's blocks, on the node that made them."""

    node: Node
    blocks: Blocks


class Output:
    """What the core gets as a holder."""

    __slots__ = ("__weakref__", "copy", "origin")

    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self.copy: Copy | None = None

    def at_hand(self) -> Copy | None:
        copy = self.copy
        return None if copy is None or (copy.node.is_lost and copy.blocks.starts) else copy


Read = tuple[Output, int, int, int]
"""An output, the first row, the end row and the bytes. The last three are 0 if unknown."""


class Work(Protocol):
    """Tasks of one stage that have to run."""

    recipe: Recipe

    def remaining(self) -> list[int]: ...
    def reads(self, task: int) -> list[Read]: ...
    def finish(self, task: int, reads: list[Read], answer: Finished, node: Node) -> None: ...


class FirstRun:
    """The stage that the core waits for."""

    def __init__(self, stage: _core.Stage) -> None:
        self.recipe = Recipe(stage)
        self._stage = stage
        self._remaining = set(range(stage.count))
        self._last_inputs: tuple[Origin, ...] = ()

    def remaining(self) -> list[int]:
        return sorted(self._remaining)

    def reads(self, task: int) -> list[Read]:
        return self._stage.inputs(task)

    def finish(self, task: int, reads: list[Read], answer: Finished, node: Node) -> None:
        output = Origin(self.recipe, task, answer.shape).output()
        output.copy = Copy(node, answer.blocks)
        self._stage.finish(task, answer.result, output)
        self._remaining.remove(task)
        inputs = tuple(read[0].origin for read in reads)
        if inputs != self._last_inputs:  # most reducers read the same, and can share the tuple
            self._last_inputs = inputs
        self.recipe.inputs[task] = self._last_inputs

    def error_in(self, result: bytes) -> PySparkException | None:
        """Only the core can read a failed task's result."""
        try:
            self._stage.finish(min(self._remaining), result, None)
        except PySparkException as error:
            return error
        return None


class Rerun:
    """Lost outputs of an earlier stage. The core gets no result, so accumulators count once."""

    def __init__(self, outputs: list[Output], waiting: FirstRun) -> None:
        self.recipe = outputs[0].origin.recipe
        self._outputs = {output.origin.task: output for output in outputs}
        self._waiting = waiting
        self._held: dict[Origin, Output] = {}  # inputs that the core may have let go

    def remaining(self) -> list[int]:
        return sorted(task for task, output in self._outputs.items() if not output.at_hand())

    def reads(self, task: int) -> list[Read]:
        origins = self.recipe.inputs[task]
        return [(self._held.setdefault(origin, origin.output()), 0, 0, 0) for origin in origins]

    def finish(self, task: int, reads: list[Read], answer: Finished, node: Node) -> None:
        if answer.shape is None:
            raise SparkException(
                "Rows that were lost with a node could not be computed again: "
                f"{self._waiting.error_in(answer.result)}",
                "RECOMPUTATION_FAILED",
            )
        output = self._outputs.get(task)
        if output is None or output.at_hand():
            return
        if answer.shape != output.origin.shape:
            raise SparkException(
                "Rows that were lost with a node came out differently when they were computed "
                "again, so a function or its input has changed. Run the query again, and make any "
                "cached DataFrame or RDD that it uses anew.",
                "RECOMPUTATION_DIFFERS",
            )
        output.copy = Copy(node, answer.blocks)
