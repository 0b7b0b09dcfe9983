"""What a running task can learn about itself."""

from __future__ import annotations

import os
import time
from typing import Any, ClassVar

from firesteel import _node
from firesteel.errors import PySparkRuntimeError

__all__ = ["BarrierTaskContext", "BarrierTaskInfo", "TaskContext"]


class TaskContext:
    """The task that this worker is running. Get it with `TaskContext.get()`."""

    _current: ClassVar[TaskContext | None] = None

    def __init__(
        self,
        job: int,
        stage: int,
        partition: int,
        partitions: int,
        attempt: int,
        properties: dict[str, str],
    ) -> None:
        self._job, self._stage, self._attempt = job, stage, attempt
        self._partition, self._partitions = partition, partitions
        self._properties = properties

    @classmethod
    def get(cls) -> TaskContext | None:
        """The running task's context, or `None` on the driver."""
        return TaskContext._current

    def stageId(self) -> int:
        """The number of the task's stage."""
        return self._stage

    def partitionId(self) -> int:
        """The number of the partition that the task computes."""
        return self._partition

    def attemptNumber(self) -> int:
        """How many times the task has failed before."""
        return self._attempt

    def taskAttemptId(self) -> int:
        """A number that differs between attempts, partitions, stages and jobs."""
        job, stage = self._job % (1 << 22), self._stage % (1 << 14)
        return job << 41 | stage << 27 | self._partition << 6 | self._attempt % (1 << 6)

    def getLocalProperty(self, key: str) -> str | None:
        """What `sc.setLocalProperty` set on the thread that started the job."""
        return self._properties.get(key)

    def cpus(self) -> int:
        """The processors that the task may use."""
        return 1

    def cpuAmount(self) -> float:
        """`cpus`, as a float."""
        return float(self.cpus())

    def resources(self) -> dict[str, Any]:
        """Empty, because no accelerators are scheduled."""
        return {}


class BarrierTaskInfo:
    """Where one task of a barrier stage runs."""

    def __init__(self, address: str) -> None:
        self.address = address


class BarrierTaskContext(TaskContext):
    """The context of a task under `rdd.barrier()`, whose peers all run at the same time."""

    _folder: str
    _meetings: int

    @classmethod
    def _enter(cls, folder: str) -> None:
        """Makes the running task a barrier task, which meets its peers in `folder`."""
        context = cls.__new__(cls)
        vars(context).update(
            vars(TaskContext._current), _folder=_node.own_path(folder), _meetings=0
        )
        TaskContext._current = context
        if (address := _node.address()) is not None:
            context._say(0, address)

    @classmethod
    def get(cls) -> BarrierTaskContext:
        """The running barrier task's context."""
        if not isinstance(TaskContext._current, BarrierTaskContext):
            raise PySparkRuntimeError(
                "Only a function given to rdd.barrier().mapPartitions has a BarrierTaskContext.",
                errorClass="NOT_IN_BARRIER_STAGE",
            )
        return TaskContext._current

    def barrier(self) -> None:
        """Waits until every task of the stage has called this."""
        self.allGather()

    def allGather(self, message: str = "") -> list[str]:
        """Waits as `barrier` does, and gives every task's message in partition order."""
        if not isinstance(message, str):
            raise TypeError(f"The message must be a str, not {type(message).__name__}.")
        self._meetings += 1
        self._say(self._meetings, message)
        return self._hear(self._meetings)

    def getTaskInfos(self) -> list[BarrierTaskInfo]:
        """One entry for each task of the stage."""
        addresses = self._hear(0) if _node.address() else ["localhost"] * self._partitions
        return list(map(BarrierTaskInfo, addresses))

    def _file(self, meeting: int, partition: int) -> str:
        return os.path.join(self._folder, f"{self._job}-{self._stage}-{meeting}-{partition}")

    def _say(self, meeting: int, message: str) -> None:
        path = self._file(meeting, self._partition)
        with open(f"{path}.partial", "wb") as file:
            file.write(message.encode())
        os.replace(file.name, path)

    def _hear(self, meeting: int) -> list[str]:
        return [_read_once_there(self._file(meeting, peer)) for peer in range(self._partitions)]


def _read_once_there(path: str) -> str:
    while not os.path.exists(path):
        time.sleep(0.002)
    with open(path, "rb") as file:
        return file.read().decode()
