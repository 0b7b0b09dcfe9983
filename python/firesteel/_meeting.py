"""The folder in which the tasks of a barrier stage leave messages for each other."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from firesteel.broadcast import _pickled
from firesteel.errors import PySparkRuntimeError

if TYPE_CHECKING:
    from firesteel.context import SparkContext


class Meeting:
    """A function that refers to one is known by it as a barrier stage's."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    @classmethod
    def of(cls, context: SparkContext, tasks: int) -> Meeting:
        """A new folder, if the context can run so many tasks at once."""
        if tasks > (threads := context._threads):
            remedy = "add nodes" if context._cluster else f"the master local[{tasks}]"
            raise PySparkRuntimeError(
                f"A barrier stage runs its {tasks} tasks at once, but there are {threads} threads. "
                f"Use fewer partitions, or {remedy}."
            )
        folder = context._new_path("barrier")
        os.mkdir(folder)
        return cls(folder)

    def __reduce__(self) -> tuple[Any, ...]:
        if (held := _pickled.get()) is not None:
            held.append(self)
        return Meeting, (self.folder,)
