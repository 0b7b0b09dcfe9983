"""Makes `import pyspark` give firesteel.

`pyspark.x` is the very module `firesteel.x`, so each class exists once. Only the root is a module
of its own, because its `__version__` is PySpark's.
"""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

import firesteel
from firesteel.version import __version__ as _spark_version

# Where PySpark's layout differs from ours.
_MOVED = {
    "pyspark.cloudpickle": "cloudpickle",
    "pyspark.core": "firesteel",
    "pyspark.sql.classic": "firesteel.sql",
}


def as_pyspark() -> None:
    """From now on `import pyspark` gives firesteel, here and in workers."""
    if is_on():
        return
    if "pyspark" in sys.modules:
        raise RuntimeError(
            "Another pyspark has already been imported. Call firesteel.as_pyspark() before the "
            "first `import pyspark`, or start the program with `firesteel submit`."
        )
    sys.meta_path.insert(0, _IMPORTER)


def is_on() -> bool:
    """Whether `as_pyspark` has been called."""
    return _IMPORTER in sys.meta_path


def _our_name(name: str) -> str:
    for theirs, ours in _MOVED.items():
        if name == theirs or name.startswith(theirs + "."):
            return ours + name.removeprefix(theirs)
    return "firesteel" + name.removeprefix("pyspark")


class _Importer:
    """Finds and loads every name under `pyspark`, so that an installed one is never reached."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] != "pyspark":
            return None
        ours = _our_name(name)
        try:
            module = import_module(ours)
        except ModuleNotFoundError as error:
            if error.name != ours:
                raise
            message = f"firesteel does not support the module {name}."
            raise ModuleNotFoundError(message, name=name) from None
        origin, is_package = module.__file__, hasattr(module, "__path__")
        return ModuleSpec(name, self, origin=origin, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if module.__name__ != "pyspark":
            sys.modules[module.__name__] = import_module(_our_name(module.__name__))
            return
        vars(module).update(
            __all__=firesteel.__all__,
            __dir__=firesteel.__dir__,
            __doc__=firesteel.__doc__,
            __file__=firesteel.__file__,
            __getattr__=lambda name: getattr(firesteel, name),
            __path__=firesteel.__path__,
            __version__=_spark_version,
        )


_IMPORTER = _Importer()
