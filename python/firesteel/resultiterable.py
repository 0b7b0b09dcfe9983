"""The values of one key, as grouping gives them."""

from collections.abc import Collection, Iterator
from typing import Generic, TypeVar

__all__ = ["ResultIterable"]

T = TypeVar("T")


class ResultIterable(Generic[T]):
    """A group of values. It has a length, and can be iterated many times."""

    def __init__(self, data: Collection[T]) -> None:
        self.data = data

    def __iter__(self) -> Iterator[T]:
        return iter(self.data)

    def __len__(self) -> int:
        return len(self.data)
