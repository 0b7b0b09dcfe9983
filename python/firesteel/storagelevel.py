"""The levels that `persist` takes."""

from __future__ import annotations

from typing import ClassVar

__all__ = ["StorageLevel"]


class StorageLevel:
    """Where Spark would keep cached data. The core decides that itself, so a level is a hint."""

    NONE: ClassVar[StorageLevel]
    DISK_ONLY: ClassVar[StorageLevel]
    DISK_ONLY_2: ClassVar[StorageLevel]
    DISK_ONLY_3: ClassVar[StorageLevel]
    MEMORY_ONLY: ClassVar[StorageLevel]
    MEMORY_ONLY_2: ClassVar[StorageLevel]
    MEMORY_AND_DISK: ClassVar[StorageLevel]
    MEMORY_AND_DISK_2: ClassVar[StorageLevel]
    MEMORY_AND_DISK_DESER: ClassVar[StorageLevel]
    OFF_HEAP: ClassVar[StorageLevel]

    def __init__(
        self,
        useDisk: bool,
        useMemory: bool,
        useOffHeap: bool,
        deserialized: bool,
        replication: int = 1,
    ) -> None:
        self.useDisk, self.useMemory, self.useOffHeap = useDisk, useMemory, useOffHeap
        self.deserialized, self.replication = deserialized, replication

    def _fields(self) -> tuple[bool, bool, bool, bool, int]:
        return self.useDisk, self.useMemory, self.useOffHeap, self.deserialized, self.replication

    def __eq__(self, other: object) -> bool:
        return isinstance(other, StorageLevel) and self._fields() == other._fields()

    def __hash__(self) -> int:
        return hash(self._fields())

    def __repr__(self) -> str:
        return f"StorageLevel{self._fields()}"

    def __str__(self) -> str:
        places = {"Disk": self.useDisk, "Memory": self.useMemory, "OffHeap": self.useOffHeap}
        words = [place for place, used in places.items() if used]
        words.append("Deserialized" if self.deserialized else "Serialized")
        return f"{' '.join(words)} {self.replication}x Replicated"


def _level(places: str, copies: int = 1, deserialized: bool = False) -> StorageLevel:
    return StorageLevel("disk" in places, "memory" in places, "off" in places, deserialized, copies)


StorageLevel.NONE = _level("")
StorageLevel.DISK_ONLY = _level("disk")
StorageLevel.DISK_ONLY_2 = _level("disk", 2)
StorageLevel.DISK_ONLY_3 = _level("disk", 3)
StorageLevel.MEMORY_ONLY = _level("memory")
StorageLevel.MEMORY_ONLY_2 = _level("memory", 2)
StorageLevel.MEMORY_AND_DISK = _level("memory disk")
StorageLevel.MEMORY_AND_DISK_2 = _level("memory disk", 2)
StorageLevel.MEMORY_AND_DISK_DESER = _level("memory disk", deserialized=True)
StorageLevel.OFF_HEAP = _level("memory disk off-heap")
