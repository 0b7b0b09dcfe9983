"""PySpark's serializer classes. `SparkContext` takes one as a tuning hint, and always pickles."""

import marshal
import pickle
from typing import Any

from firesteel import _pickling


class Serializer:
    """Turns objects into bytes and back."""

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other)

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class CloudPickleSerializer(Serializer):
    """Pickles nearly anything, lambdas included."""

    def dumps(self, obj: Any) -> bytes:
        """The bytes of `obj`."""
        return _pickling.dumps(obj)

    def loads(self, obj: bytes) -> Any:
        """The object that `dumps` was given."""
        return pickle.loads(obj)


class MarshalSerializer(Serializer):
    """Takes only Python's built-in types."""

    def dumps(self, obj: Any) -> bytes:
        """The bytes of `obj`."""
        return marshal.dumps(obj)

    def loads(self, obj: bytes) -> Any:
        """The object that `dumps` was given."""
        return marshal.loads(obj)


CPickleSerializer = PickleSerializer = CloudPickleSerializer
