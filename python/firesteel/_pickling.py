"""Pickles what crosses between the driver and its workers."""

import contextlib
import functools
import io
import marshal
import pickle
import sys
from collections.abc import Callable
from importlib import import_module
from types import CodeType
from typing import IO, Any

_REPEATABLE_MARSHAL = 2  # in later versions the bytes depend on reference counts

# The generators behind `random.random` and `numpy.random.rand`. A copy of one would give every
# partition the same draws, so they travel by name and become the worker's own.
_SHARED_GENERATORS = {
    "Random": ("random", "_inst"),
    "RandomState": ("numpy.random.mtrand", "_rand"),
}


def _attribute(module: str, name: str) -> Any:
    return getattr(import_module(module), name)


@functools.cache
def _pickler() -> Any:
    import cloudpickle

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            if type(value) is CodeType:  # cloudpickle drops the file name that tracebacks need
                with contextlib.suppress(ValueError):
                    return marshal.loads, (marshal.dumps(value, _REPEATABLE_MARSHAL),)
            home = _SHARED_GENERATORS.get(type(value).__name__)
            if home and value is getattr(sys.modules.get(home[0]), home[1], None):
                return _attribute, home
            return super().reducer_override(value)

    return Pickler


def dump(
    value: Any, file: IO[bytes], set_aside: Callable[[pickle.PickleBuffer], Any] | None = None
) -> None:
    """Writes `value`, with the code of its lambdas and of what `__main__` defines."""
    try:
        _pickler()(file, protocol=5, buffer_callback=set_aside).dump(value)
    except TypeError as error:
        raise pickle.PicklingError(
            f"Could not serialize an object that a task needs: {error}. Make such an object inside "
            "the function, for instance once a partition with mapPartitions."
        ) from error


def dumps(value: Any) -> bytes:
    """The bytes that `dump` writes."""
    file = io.BytesIO()
    dump(value, file)
    return file.getvalue()


def dumps_in_worker(value: Any) -> bytes:
    """A quicker `dumps`. In a worker, plain pickle refuses whatever must travel by value."""
    try:
        return pickle.dumps(value, 5)
    except (pickle.PicklingError, AttributeError, TypeError):
        return dumps(value)
